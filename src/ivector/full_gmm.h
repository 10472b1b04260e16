// A mixture of Gaussians with full covariances: the file from which an i-vector extractor starts.
#pragma once

#include <vector>

#include "gmm/diag_gmm.h"

namespace jebena {

struct FullGmm {
  static FullGmm From(const DiagGmm& gmm);
  static FullGmm Read(Reader& in);
  void Write(Writer& out) const;

  std::vector<float> constants, weights;  // As in a DiagGmm.
  Matrix scaled_means;                    // Each row is a precision times a mean.
  std::vector<DoubleMatrix> precisions;
};

}  // namespace jebena
