// Maximum-likelihood training of a universal background model.
#pragma once

#include <string>

#include "gmm/estimate.h"

namespace jebena {

// Those of GmmUpdateOptions that concern a single mixture, but for --update-flags.
void RegisterUbmUpdate(GmmUpdateOptions& update, Options& options);
DiagGmm UpdateUbm(const DiagGmm& gmm, const MixtureStats& stats, const GmmUpdateOptions& options,
                  GmmUpdateReport& report);

struct UbmInitOptions {
  void Register(Options& options);

  int gaussians = 100, first_gaussians = 0;
  int iterations = 50;
  int frames = 200'000;
  int threads = 4;
  int seed = 0;
  GmmUpdateOptions update;
};

// Trains on a random sample of the frames, which it holds in memory. The first means are frames of the
// sample, and the model grows to its size over the first half of the iterations.
DiagGmm InitialUbm(const std::string& features_rspecifier, const UbmInitOptions& options);

}  // namespace jebena
