// The steps of estimate.h and mix_up.h, for a mixture that stands alone.
#pragma once

#include "base/random.h"
#include "gmm/estimate.h"

namespace jebena {

// The statistics must have the mixture's shape. Adds to the report.
DiagGmm UpdateMixture(const DiagGmm& gmm, const MixtureStats& stats, const GmmUpdateOptions& options,
                      GmmUpdateReport& report);

// Splits the heaviest components until there are `size`; a larger mixture stays as it is.
DiagGmm SplitMixture(const DiagGmm& gmm, int size, double perturbation, Random random);

}  // namespace jebena
