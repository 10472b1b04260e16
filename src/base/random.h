// Counter-based random numbers. There is no global stream: a number depends on its key and its place alone,
// so it is the same however the work is divided.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

namespace jebena {

// The output function of SplitMix64 (Steele, Lea and Flood, 2014), a bijection that mixes all bits.
constexpr uint64_t MixBits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Random(seed, "dither").For(utterance) is the stream of one utterance.
class Random {
 public:
  constexpr Random(int64_t seed, std::string_view purpose) : key_(Random(MixBits(seed)).For(purpose).key_) {}

  // Independent streams; they do not depend on how much of this one has been drawn.
  constexpr Random For(int64_t index) const { return Random(MixBits(key_ ^ MixBits(index + kGamma))); }
  constexpr Random For(std::string_view name) const {
    Random stream = For(-1);
    for (const unsigned char c : name) stream = stream.For(c);
    return stream;
  }

  constexpr uint64_t BitsAt(uint64_t place) const { return MixBits(key_ + (place + 1) * kGamma); }
  constexpr uint64_t Bits() { return BitsAt(counter_++); }
  // In [0, 1).
  constexpr double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  // In [0, count). The bias of the remainder is below count / 2^64.
  constexpr int Below(uint64_t count) { return static_cast<int>(Bits() % count); }
  // In [least, most].
  constexpr int Between(int least, int most) { return least + Below(most - least + 1); }
  float Gaussian() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return static_cast<float>(radius * std::cos(2 * std::numbers::pi * Uniform()));
  }

  // std::shuffle differs between standard libraries.
  template <class Sequence>
  void Shuffle(Sequence& items) {
    for (size_t count = items.size(); count > 1; --count) std::swap(items[count - 1], items[Below(count)]);
  }

 private:
  static constexpr uint64_t kGamma = 0x9e3779b97f4a7c15;

  constexpr explicit Random(uint64_t key) : key_(key) {}

  uint64_t key_;
  uint64_t counter_ = 0;
};

}  // namespace jebena
