// Mean and variance normalisation. For d features, statistics are a 2 x (d + 1) matrix:
//   [ sums             count ]
//   [ sums of squares  0     ]
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "matrix/matrix.h"

namespace jebena {

// Empty statistics take their size from the features. `weights` has one per frame, or none.
void AccumulateCmvn(ConstMatrixView features, std::span<const float> weights, DoubleMatrix& stats);

struct CmvnOptions {
  void Register(Options& options);

  bool means = true, variances = false;
  bool reverse = false;
  std::string skipped_dims;
};

void ApplyCmvn(const CmvnOptions& options, const DoubleMatrix& stats, MatrixView features);
// With the features' own statistics.
void SubtractMean(MatrixView features);

}  // namespace jebena
