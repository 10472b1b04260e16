// How this library's programs go through a table of features.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "table/table.h"

namespace jebena {

struct SpeakersUtterance {
  const std::string& key;
  const Matrix& features;
  bool new_speaker;
};

// `use` returns false, after a warning, to count an utterance as failed; one without frames is counted so
// too. Logs the counts, and throws if none succeeded.
void ForEachUtterance(const std::string& features, FunctionRef<bool(const std::string&, const Matrix&)> use);
// The same in the order of a spk2utt table. Without one, each utterance has a speaker of its own.
void ForEachUtteranceBySpeaker(const std::string& spk2utt, const std::string& features,
                               FunctionRef<bool(const SpeakersUtterance&)> use);

// An optional table with a weight for each frame.
class FrameWeights {
 public:
  // Weights may be long or short by `tolerance` frames; the missing ones are zero.
  FrameWeights(const std::string& rspecifier, int tolerance);

  // False, after a warning, if the table has none that fit.
  bool Load(const std::string& key, int frames);
  // Empty without a table.
  std::span<const float> values() const { return values_; }

 private:
  std::optional<RandomAccessReader<std::vector<float>>> table_;
  int tolerance_;
  std::vector<float> values_;
};

}  // namespace jebena
