#include "base/text.h"
#include "bundle/listeners.h"
#include "bundle/pieces.h"

namespace jebena {
namespace {

class FrameListener final : public Listener {
 public:
  FrameListener(std::unique_ptr<LiveSearch> search, int rate, double pause)
      : search_(std::move(search)), rate_(rate), pause_(pause) {}

  void Hear(std::span<const float> samples, bool ends, std::vector<Transcript>& utterances) override {
    const size_t block = search_->block_samples();
    if (block == 0) return HearBlock(samples, ends, utterances);
    for (const float sample : samples) {
      waiting_.push_back(sample);
      if (waiting_.size() == block) HearBlock(std::exchange(waiting_, {}), false, utterances);
    }
    if (!ends) return;
    HearBlock(waiting_, false, utterances);
    HearBlock({}, true, utterances);
  }

  std::string Partial() override { return HasSound() ? Join(search_->BestSoFar().words, " ") : ""; }

 private:
  void HearBlock(std::span<const float> samples, bool ends, std::vector<Transcript>& utterances) {
    constexpr int kFramesBetweenChecks = 4;
    NoteSounds(samples);
    const Matrix scores = search_->Scores(samples, ends);
    for (int row = 0; row < scores.rows();) {
      const int count = std::min(kFramesBetweenChecks - frames_ % kFramesBetweenChecks, scores.rows() - row);
      search_->Advance(scores.Rows(row, count));
      row += count, frames_ += count;
      if (frames_ % kFramesBetweenChecks == 0 && HasEnded()) utterances.push_back(Finish());
    }
    if (ends) utterances.push_back(Finish());
  }

  double Seconds(int64_t frames) const { return static_cast<double>(frames) * search_->frame_seconds(); }

  void NoteSounds(std::span<const float> samples) {
    for (const float& sample : samples) {
      const int64_t tenth = heard_++ * 10 / rate_;
      if ((sounds_.empty() || sounds_.back() != tenth) && !IsDigitalSilence({&sample, 1}))
        sounds_.push_back(tenth);
    }
  }
  bool HasSound() const {
    return !sounds_.empty() && 0.1 * static_cast<double>(sounds_[0]) < Seconds(first_ + frames_);
  }

  // The longer the utterance, the shorter the pause that will do.
  bool HasEnded() const {
    constexpr double kLongestSilence = 5, kShortPause = 0.2;
    constexpr PieceLengths kLengths;
    const LiveSearch::Guess guess = search_->BestSoFar();
    const double length = Seconds(frames_), enough = guess.words.empty() ? kLongestSilence : pause_;
    return length >= kLengths.longest_whole ||
           Seconds(guess.frames_of_pause) >=
               (length >= kLengths.longest ? std::min(kShortPause, enough) : enough);
  }

  Transcript Finish() {
    const double begin = Seconds(first_);
    Transcript utterance{search_->Finish(),
                         std::min(Seconds(first_ + frames_), static_cast<double>(heard_) / rate_)};
    if (!HasSound()) utterance.words.clear();
    for (RecognizedWord& word : utterance.words) {
      word.begin += begin;
      word.end = std::min(begin + word.end, utterance.length);
    }
    first_ += std::exchange(frames_, 0);
    std::erase_if(sounds_,
                  [&](int64_t tenth) { return 0.1 * static_cast<double>(tenth + 1) <= utterance.length; });
    return utterance;
  }

  std::unique_ptr<LiveSearch> search_;
  int rate_;
  double pause_;
  std::vector<float> waiting_;
  int64_t heard_ = 0;            // Samples.
  int64_t first_ = 0;            // The utterance's first frame,
  int frames_ = 0;               // and how many it has.
  std::vector<int64_t> sounds_;  // The tenths of a second since then that are not digital silence.
};

}  // namespace

std::unique_ptr<Listener> ListenByFrames(std::unique_ptr<LiveSearch> search, int rate, double pause) {
  return std::make_unique<FrameListener>(std::move(search), rate, pause);
}

}  // namespace jebena
