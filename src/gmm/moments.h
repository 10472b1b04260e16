// The inner loop of GMM training.
#pragma once

#include <span>

namespace jebena {

// AddMoments of hmm/gaussian_stats.h, with the same result, in the SIMD lanes of this CPU.
void AddMomentsInLanes(std::span<const float> x, double weight, double* sums, double* squares);

struct WeightedFrame {
  const float* x;
  double weight;
};

// The same for several frames, with the sums in registers meanwhile.
void AddMomentsInLanes(std::span<const WeightedFrame> frames, std::span<double> sums,
                       std::span<double> squares);

}  // namespace jebena
