// Words with their times, and NIST's CTM format for them.
#pragma once

#include <string>
#include <vector>

#include "wfst/lattice.h"

namespace jebena {

struct TimedWord {
  int word;          // Epsilon for a silence.
  float begin, end;  // In frames.
  float confidence = 1;
};

// Of a sorted, connected lattice whose words are aligned. Throws if it has several paths.
std::vector<TimedWord> WordsOfPath(const CompactLattice& path, bool with_silence = false);

struct CtmFormat {
  static constexpr int kNoConfidence = -1;

  float frame_shift = 0.01;
  int time_digits = 2;
  int confidence_digits = kNoConfidence;

  void Check() const;
  // "utterance 1 start duration word [confidence]", with the words as numbers.
  std::string Lines(const std::string& utterance, const std::vector<TimedWord>& words) const;
};

}  // namespace jebena
