// The maximisation step of training an i-vector extractor, in the symbols of extractor_stats.h:
//
//   M_g = Y_g R_g^-1,      P_g^-1 = (S_g - M_g Y_g' - Y_g M_g' + M_g R_g M_g') / n_g.
//
// The prior is re-estimated too, and then keeps its form N(p e_0, I) by a change of the basis of w.
#pragma once

#include "base/options.h"
#include "ivector/extractor_stats.h"

namespace jebena {

struct ExtractorUpdateOptions {
  void Register(Options& options);

  double min_count = 100;
  double variance_floor = 0.1;
  bool diagonalize = true;
  int threads = 8;
};

// The gains in the expected log-likelihood of all frames.
struct ExtractorGains {
  double projections = 0, variances = 0, prior = 0;
};

ExtractorGains UpdateExtractor(const ExtractorStats& stats, const ExtractorUpdateOptions& options,
                               IvectorExtractor& extractor);

}  // namespace jebena
