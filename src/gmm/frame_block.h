// GMM likelihoods, for several consecutive frames at once.
//
// The frames lie across the SIMD lanes. A mixture of any size then fills the vectors, its parameters are read
// once per block, and the sum over components needs no step across lanes. A search that needs a pdf at one
// frame nearly always needs it at the next, so little of the work is wasted.
#pragma once

#include <array>
#include <vector>

#include "gmm/diag_gmm.h"

namespace jebena {

class FrameBlock {
 public:
  static constexpr int kFrames = 16;
  using PerFrame = std::array<float, kFrames>;

  // Takes the frames from `first` on. Lanes past the last frame are zero.
  void Load(ConstMatrixView features, int first);

  PerFrame LogLikelihoods(const DiagGmm& gmm);
  // Of a component of the mixture that was scored last.
  const PerFrame& Posteriors(int component) const { return posteriors_[component]; }

 private:
  std::vector<PerFrame> dimensions_, posteriors_;
};

// A row per frame and a column per mixture.
Matrix AllLogLikelihoods(std::span<const DiagGmm> mixtures, ConstMatrixView features);

}  // namespace jebena
