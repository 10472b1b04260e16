// Growing a model by splitting Gaussians, and shrinking it by merging them.
#pragma once

#include <span>
#include <vector>

#include "gmm/gmm_model.h"

namespace jebena {

struct MixUpOptions {
  void Register(Options& options);

  int total = 0;
  double power = 0.2;
  double min_count = 20;
  double perturbation = 0.01;
  int reduced_total = 0;
};

// Shares the total among the pdfs in proportion to a power of their frames. Each gets at least one Gaussian,
// and no more than its frames can support, so the sizes may add up to less.
std::vector<int> MixtureSizes(std::span<const float> occupancies, const MixUpOptions& options);

// Splits the heaviest components of each mixture until it has its size. Only with a `reduced_total` are
// mixtures first shrunk to their shares of that.
void MixUp(std::span<const float> occupancies, const MixUpOptions& options, GmmModel& model);

}  // namespace jebena
