#pragma once

#include "letters/utterances.h"
#include "train/epochs/epoch_options.h"

namespace jebena {

// An estimate for one pass over a set: from the plans of a few of its batches, and from loading a few of its
// utterances.
double SecondsOfAnEpoch(const Device& device, const LetterModel& model, const Utterances& set,
                        const EpochOptions& options, Mode mode, int piece_size, size_t arena_limit);

}  // namespace jebena
