// The loop of the programs that gather statistics from features and their alignments.
#pragma once

#include <span>
#include <string>

#include "base/function_ref.h"
#include "matrix/matrix.h"

namespace jebena {

// Throws unless the features are finite and, if there are any, have `dim` columns.
void CheckFeatures(ConstMatrixView features, int dim);

// Utterances without an alignment of their own length, or that `use` declines, are counted and left out. An
// Error from `use` gains the key. Throws if no utterance was used.
void ForEachAlignedUtterance(const std::string& features_rspecifier, const std::string& alignments_rspecifier,
                             FunctionRef<bool(ConstMatrixView features, std::span<const int> alignment)> use);

}  // namespace jebena
