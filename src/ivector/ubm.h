// A universal background model: one large DiagGmm for all speech, of which a frame uses a few Gaussians.
#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "gmm/diag_gmm.h"
#include "gmm/gmm_stats.h"
#include "matrix/frame_map.h"
#include "table/codec.h"

namespace jebena {

// For each frame, the Gaussians that are worth evaluating (the tables gselect.*).
struct GaussianSelection {
  static GaussianSelection Read(Reader& in);
  void Write(Writer& out) const;

  std::vector<std::vector<int>> frames;
};

// Scores a block of frames with one product: [x, x^2, 1] by the parameters of all Gaussians. Each method
// returns the frames' log-likelihood under the Gaussians that it kept.
class UbmScorer {
 public:
  explicit UbmScorer(const DiagGmm& gmm);

  int size() const { return parameters_.outputs(); }
  int dim() const { return parameters_.inputs() / 2; }

  // The best `most` Gaussians of each frame, the best first; with `among`, the best of those.
  double Select(ConstMatrixView features, int most, const GaussianSelection* among,
                GaussianSelection& selection) const;
  // The same with their posteriors. The weakest go while they are below least(frame), and the rest sum to 1.
  double Posteriors(ConstMatrixView features, int most, FunctionRef<float(int)> least,
                    Posterior& posteriors) const;
  // `weights` has one for each frame, or none. The sums are exact: see hmm/exact_sum.h.
  double Accumulate(ConstMatrixView features, const GaussianSelection* among, std::span<const float> weights,
                    MixtureStats& stats) const;

 private:
  // Pairs of a Gaussian and its log-likelihood.
  using Candidates = Posterior::value_type;

  // Calls use(frame, candidates) with at least the Gaussians that are within beam(frame) of the best.
  void ForEachFrame(ConstMatrixView features, const GaussianSelection* among, FunctionRef<float(int)> beam,
                    FunctionRef<void(int, Candidates&)> use) const;

  FrameMap parameters_;
};

// Throws if the shapes differ.
void AddMixtureStats(const MixtureStats& stats, MixtureStats& sum);

}  // namespace jebena
