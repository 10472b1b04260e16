#include <cmath>
#include <numeric>

#include "bundle/listeners.h"
#include "bundle/pieces.h"

namespace jebena {
namespace {

class WindowListener final : public Listener {
 public:
  WindowListener(Recognizer& recognizer, double pause)
      : recognizer_(recognizer),
        block_(recognizer.rate() / kBlocksPerSecond),
        pause_(std::lround(pause * kBlocksPerSecond)) {}

  void Hear(std::span<const float> samples, bool ends, std::vector<Transcript>& utterances) override {
    signal_.insert(signal_.end(), samples.begin(), samples.end());
    while ((energies_.size() + 1) * block_ <= signal_.size()) {
      const auto block = signal_.begin() + std::ssize(energies_) * block_;
      energies_.push_back(std::inner_product(block, block + block_, block, 0.0));
      if (const size_t blocks = BlocksToCut(); blocks > 0) utterances.push_back(Take(blocks * block_));
    }
    if (ends && !signal_.empty()) utterances.push_back(Take(signal_.size()));
  }

  std::string Partial() override {
    if (energies_.size() >= guessed_blocks_ + kBlocksPerSecond) {
      guessed_blocks_ = energies_.size();
      guess_ = recognizer_.Transcribe({signal_, recognizer_.rate()}).Text();
    }
    return guess_;
  }

 private:
  static constexpr int kBlocksPerSecond = 10;

  // A pause lies 30 dB below the loudest block or, if the noise is above that, within 6 dB of the quietest.
  size_t BlocksToCut() const {
    constexpr PieceLengths kLengths;
    const auto [quietest, loudest] = std::ranges::minmax(energies_);
    const double quiet = std::max(loudest / 1000, std::min(4 * quietest, loudest / 16));
    if (energies_.size() > pause_ && std::ranges::max(std::span(energies_).last(pause_)) < quiet)
      return energies_.size() - pause_ / 2;
    if (static_cast<double>(energies_.size()) < kLengths.longest * kBlocksPerSecond) return 0;
    const auto least = static_cast<size_t>(kLengths.shortest * kBlocksPerSecond);
    const std::span<const float> rest =
        std::span(signal_).subspan(least * block_, (energies_.size() - least) * block_);
    return least + QuietestPlace(rest, size_t{3} * block_) / block_;
  }

  Transcript Take(size_t samples) {
    const double rate = recognizer_.rate(), begin = static_cast<double>(taken_) / rate;
    Transcript utterance = recognizer_.Transcribe({std::span(signal_).first(samples), recognizer_.rate()});
    for (RecognizedWord& word : utterance.words) word.begin += begin, word.end += begin;
    utterance.length += begin;
    taken_ += samples;
    signal_.erase(signal_.begin(), signal_.begin() + static_cast<ptrdiff_t>(samples));
    energies_.erase(energies_.begin(), energies_.begin() + static_cast<ptrdiff_t>(samples / block_));
    guessed_blocks_ = 0;
    guess_.clear();
    return utterance;
  }

  Recognizer& recognizer_;
  int block_;     // In samples.
  size_t pause_;  // In blocks.
  size_t taken_ = 0;
  std::vector<float> signal_;
  std::vector<double> energies_;  // Of its blocks.
  size_t guessed_blocks_ = 0;
  std::string guess_;
};

}  // namespace

std::unique_ptr<Listener> ListenByWindows(Recognizer& recognizer, double pause) {
  return std::make_unique<WindowListener>(recognizer, pause);
}

}  // namespace jebena
