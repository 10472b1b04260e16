// Utterances to train on, from a long recording and its text.
#pragma once

#include "bundle/transcript.h"

namespace jebena {

struct Cuts {
  double seconds = 0;  // Of the recording.
  std::vector<Passage> kept = {};
  // Text that is not heard, and speech that has no text.
  std::vector<Passage> left_out = {};
};

// In decibels, every hundredth of a second, each of the tenth of a second around it.
constexpr double kLevelsPerSecond = 100;
std::vector<float> LevelsOf(const std::string& audio);

// With no model. Subtitles may be off by half a second, so each end moves to the quietest place that near.
// Two that have no pause between them are joined.
Cuts CutAtPauses(const std::vector<Passage>& subtitles, std::span<const float> levels);

// Keeps the stretches in which text and speech agree, divided at their pauses.
Cuts CutWhereTheyAgree(const Transcript& alignment);

}  // namespace jebena
