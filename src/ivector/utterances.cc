#include "ivector/utterances.h"

#include <cmath>

#include "base/log.h"
#include "base/progress.h"

namespace jebena {

void ForEachUtteranceBySpeaker(const std::string& spk2utt, const std::string& features,
                               FunctionRef<bool(const SpeakersUtterance&)> use) {
  Progress progress("utterances");
  int64_t failed = 0, frames = 0;
  const auto offer = [&](const std::string& key, const Matrix* matrix, bool new_speaker) {
    const bool present = matrix != nullptr && !matrix->empty();
    if (!present) Warn("No features for utterance {}", key);
    if (!present || !InContext(key, [&] { return use({key, *matrix, new_speaker}); })) {
      ++failed;
      return false;
    }
    progress.Advance();
    frames += matrix->rows();
    return true;
  };
  if (spk2utt.empty()) {
    for (const auto& [key, matrix] : SequentialReader<Matrix>(features)) offer(key, &matrix, true);
  } else {
    RandomAccessReader<Matrix> table(features);
    for (const auto& speaker : SequentialReader<std::vector<std::string>>(spk2utt)) {
      bool new_speaker = true;
      for (const std::string& key : speaker.value) {
        if (offer(key, table.Find(key), new_speaker)) new_speaker = false;
      }
    }
  }
  if (progress.done() == 0) Fail("no utterance of {} could be used", features);
  Log("Done {} files, {} with errors; {} frames.", progress.done(), failed, frames);
}

void ForEachUtterance(const std::string& features, FunctionRef<bool(const std::string&, const Matrix&)> use) {
  ForEachUtteranceBySpeaker("", features,
                            [&](const SpeakersUtterance& one) { return use(one.key, one.features); });
}

FrameWeights::FrameWeights(const std::string& rspecifier, int tolerance) : tolerance_(tolerance) {
  if (!rspecifier.empty()) table_.emplace(rspecifier);
}

bool FrameWeights::Load(const std::string& key, int frames) {
  if (!table_) return true;
  const std::vector<float>* weights = table_->Find(key);
  if (weights == nullptr || std::abs(std::ssize(*weights) - frames) > tolerance_) {
    Warn("Utterance {} has {} frames, and weights for {}", key, frames, weights ? weights->size() : 0);
    return false;
  }
  if (!std::ranges::all_of(*weights, [](float weight) { return weight >= 0 && std::isfinite(weight); })) {
    Fail("a frame's weight is negative or not finite");
  }
  values_ = *weights;
  values_.resize(frames);
  return true;
}

}  // namespace jebena
