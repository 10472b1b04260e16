// Maximum-likelihood estimation: first models, and the update from statistics.
#pragma once

#include <span>
#include <string>

#include "gmm/gmm_stats.h"
#include "hmm/gaussian_stats.h"

namespace jebena {

// One Gaussian for each pdf of the tree, from its statistics. A pdf that has none gets the Gaussian of all.
GmmModel InitialModel(const ContextDependency& tree, const Topology& topology,
                      std::span<const GaussianStats> by_pdf, double variance_floor);

struct GmmUpdateOptions {
  void Register(Options& options);

  std::string parts = "mvwt";
  double min_count = 10;
  double min_weight = 1e-5;
  double min_variance = 0.001;
  bool remove_rare = true;
  TransitionUpdateOptions transitions;
};

struct GmmUpdateReport {
  // In the expected log-likelihood of all frames, before any component is removed.
  double gmm_gain = 0;
  double transition_gain = 0;
  int removed = 0;
  int floored_variances = 0;
  int floored_gaussians = 0;  // Those with at least one such variance.
};

GmmUpdateReport UpdateModel(const GmmStats& stats, const GmmUpdateOptions& options, GmmModel& model);

}  // namespace jebena
