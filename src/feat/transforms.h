// Features made from other features. Beyond its ends, an utterance repeats its first and last frames.
#pragma once

#include "matrix/matrix.h"

namespace jebena {

// Appends derivatives up to `order`. The first is the slope of a line fitted to 2 window + 1 frames; the
// filter of each further one is the last filter convolved with that of the first.
Matrix AddDeltas(ConstMatrixView features, int order, int window);

// Frames t - left to t + right, side by side.
Matrix SpliceFrames(ConstMatrixView features, int left, int right);

// Side by side, and as long as the shortest. Empty if that is, or if their lengths differ by more than
// `tolerance`.
Matrix PasteFrames(const std::vector<Matrix>& parts, int tolerance);

// y = A x, or y = A x + b if the transform [A b] has one more column than the features.
Matrix TransformFrames(ConstMatrixView features, ConstMatrixView transform);
// The transform that applies `first` and then `second`. Whether `first` ends in an offset cannot be seen from
// its shape.
Matrix ComposeTransforms(ConstMatrixView second, ConstMatrixView first, bool first_is_affine);
// log det(A A') / 2, which for a square A is log |det A|: what the transform adds to a log-likelihood.
double LogVolumeChange(ConstMatrixView transform, int input_dim);

}  // namespace jebena
