// fMLLR, or constrained MLLR: the affine transform of a speaker's features that suits a model best. In the
// terms of row_objective.h, with z = [x 1] and p the posterior of the Gaussian (m, v) at frame x,
//
//   k_i = sum_x (sum p m_i / v_i) z,    G_i = sum_x (sum p / v_i) z' z.
#pragma once

#include <string>

#include "base/options.h"
#include "gmm/posteriors.h"
#include "gmm/row_objective.h"

namespace jebena {

struct FmllrOptions {
  void Register(Options& options);

  std::string type = "full";
  double min_count = 500;
  int sweeps = 40;
  // An rspecifier. Without it, each utterance gets its own transform.
  std::string spk2utt;
};

class FmllrStats {
 public:
  // The model must outlive this object.
  explicit FmllrStats(const GmmModel& model) : model_(&model), sums_(model.dim(), model.dim() + 1) {}

  double count() const { return sums_.count; }
  void AddUtterance(ConstMatrixView features, const Posterior& transitions);
  // The posteriors may come from another model with the same numbers of Gaussians.
  void AddUtterance(ConstMatrixView features, const GaussianPosterior& gaussians);

  // With too few frames, it warns about `speaker` and gives the identity.
  RowOptimum Estimate(const FmllrOptions& options, const std::string& speaker) const;

 private:
  const GmmModel* model_;
  RowObjective sums_;
};

// Writes a transform for each speaker. Weights is Posterior or GaussianPosterior. Utterances that lack
// features or fitting weights are counted and left out; throws if all do.
template <class Weights>
void EstimateFmllrTable(const GmmModel& model, const FmllrOptions& options,
                        const std::string& features_rspecifier, const std::string& weights_rspecifier,
                        const std::string& transforms_wspecifier);

}  // namespace jebena
