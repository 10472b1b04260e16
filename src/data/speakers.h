// Cutting the speakers of a data directory into smaller ones.
#pragma once

#include "data/data_dir.h"

namespace jebena {

// A new speaker ends when it reaches either limit that is positive.
struct SpeakerLimits {
  int utterances = -1;
  double seconds = -1;
  bool within_speakers = true;
};

// The parts of speaker "a" are "a-1", "a-2", ..., with leading zeros where that keeps them in order. What was
// known of the old speakers is dropped.
DataDir DivideSpeakers(DataDir data, const SpeakerLimits& limits);

}  // namespace jebena
