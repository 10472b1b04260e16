// MLLT, or a global semi-tied covariance: the square matrix that, applied to features and means, suits
// diagonal covariances best. In the terms of row_objective.h, k_i = 0 and
//
//   G_i = sum over frames x and Gaussians (m, v) of p (x - m)' (x - m) / v_i,  with p the posterior.
#pragma once

#include "gmm/posteriors.h"
#include "gmm/row_objective.h"

namespace jebena {

// The files *.macc. All sums are exact: see hmm/exact_sum.h.
class MlltStats {
 public:
  explicit MlltStats(int dim) : sums_(dim, dim) {}
  static MlltStats Read(Reader& in);
  void Write(Writer& out) const;

  int dim() const { return sums_.linear.rows(); }
  double count() const { return sums_.count; }

  Likelihood AddUtterance(const GmmModel& model, ConstMatrixView features, const Posterior& transitions,
                          RandomPruner prune);
  void Add(const MlltStats& other);

  // Throws if the frames are too few.
  RowOptimum Estimate() const;

 private:
  RowObjective sums_;
};

}  // namespace jebena
