// Which utterances go together: in the batches of an epoch, and in the pieces of a batch.
#pragma once

#include <span>
#include <vector>

#include "train/epochs/epoch_options.h"

namespace jebena {

// Positions in a set of utterances.
using Members = std::vector<int>;

// What the cost of an utterance follows: its frames, or its pixels. The "frames" below are these.
inline int SizeOf(int frames, int height) { return frames * std::max(height, 1); }

// From short to long. Only the last batch may be smaller than `batch_size`.
std::vector<Members> SortedBatches(std::span<const int> frames, int batch_size);

// Every utterance once. They are sorted by length and cut into buckets; each bucket is shuffled and cut into
// batches, and the batches are shuffled. Every epoch has as many batches, since --batch-pixels
// goes by the largest image of a bucket.
std::vector<Members> EpochBatches(std::span<const int> frames, const BatchOptions& options, int seed,
                                  int epoch);

// Each piece lists its sequences longest first, and has at most `most_frames` unless it is one sequence. They
// are about equal, since a small remainder would pay for a whole pass over the weights.
std::vector<Members> CutIntoPieces(std::span<const int> frames, int most_frames);

}  // namespace jebena
