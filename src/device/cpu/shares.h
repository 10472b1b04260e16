// Deals the units of an operation to threads. Each starts on its own run of them, the same in every operation
// of that size, so that it finds in its cache what it wrote; then it helps the others, from the far end of
// theirs.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

namespace jebena::cpu {

// Aligned, so that clang makes it atomic without a library.
struct alignas(8) Range {
  int size() const { return end - begin; }
  Range Within(int first, int count) const { return {std::max(begin, first), std::min(end, first + count)}; }

  int begin, end;
};

class Shares {
 public:
  explicit Shares(int workers) : shares_(workers) {}

  // A claim takes at most `most` units, and does not cross a multiple of `period`.
  void Deal(int units, int most, int period) {
    most_ = most;
    period_ = period;
    const auto border = [&](size_t i) { return static_cast<int>(units * i / shares_.size()); };
    for (size_t i = 0; i < shares_.size(); ++i) shares_[i].left = Range{border(i), border(i + 1)};
  }

  // Empty once all are claimed.
  Range Claim(int worker) {
    for (size_t i = 0; i < shares_.size(); ++i) {
      std::atomic<Range>& share = shares_[(worker + i) % shares_.size()].left;
      for (Range left = share; left.size() > 0;) {
        const Range taken = i == 0 ? Front(left) : Back(left);
        const Range rest = i == 0 ? Range{taken.end, left.end} : Range{left.begin, taken.begin};
        if (share.compare_exchange_weak(left, rest)) return taken;
      }
    }
    return {0, 0};
  }

  // What the worker will probably claim next; empty at the end of its own run.
  Range Next(int worker) const { return Front(shares_[worker].left); }

 private:
  // Claims shrink towards the end, so that the threads finish together.
  int Bite(Range left) const {
    return std::min({most_, left.size(), shares_.size() == 1 ? most_ : left.size() / 2 + 1});
  }
  Range Front(Range left) const {
    return {left.begin, left.begin + std::min(Bite(left), period_ - left.begin % period_)};
  }
  Range Back(Range left) const {
    return {left.end - std::min(Bite(left), (left.end - 1) % period_ + 1), left.end};
  }

  struct alignas(64) Share {
    std::atomic<Range> left;
  };
  std::vector<Share> shares_;
  int most_ = 1, period_ = 1;
};

}  // namespace jebena::cpu
