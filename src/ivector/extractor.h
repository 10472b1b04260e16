// The i-vector model (the files *.ie).
//
// An utterance has a hidden vector w, with the prior N(p e_0, I). Its frames that belong to Gaussian g follow
// N(M_g w, P_g^-1). The offset p makes the first column of M_g act as the Gaussian's mean.
//
// If Gaussian g has the count n_g in an utterance, and the sum of frames f_g, then the posterior of w is
// N(A^-1 b, A^-1), where
//
//   A = I + sum_g n_g M_g' P_g M_g,      b = p e_0 + sum_g M_g' P_g f_g.
//
// The i-vector is that mean.
#pragma once

#include <vector>

#include "base/thread_pool.h"
#include "ivector/full_gmm.h"

namespace jebena {

struct IvectorExtractor {
  // The other columns of each M_g are random.
  static IvectorExtractor From(const FullGmm& gmm, int ivector_dim, int seed);
  static IvectorExtractor Read(Reader& in);
  void Write(Writer& out) const;

  int size() const { return static_cast<int>(weights.size()); }
  int feature_dim() const { return projections[0].rows(); }
  int ivector_dim() const { return projections[0].cols(); }

  std::vector<double> weights;
  std::vector<DoubleMatrix> projections, precisions;  // M_g and P_g.
  double prior_offset = 0;                            // p.
};

// What multiplies the statistics in A and b. Stacked, they take a batch of utterances in one product each.
struct PosteriorFactors {
  PosteriorFactors(const IvectorExtractor& extractor, ThreadPool& pool);

  DoubleMatrix quadratic;  // Row g is M_g' P_g M_g, packed.
  DoubleMatrix linear;     // The P_g M_g, one below another.
};

}  // namespace jebena
