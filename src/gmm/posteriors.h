// Soft alignments: for each frame, weights of transition ids, of pdfs, or of the Gaussians of pdfs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/random.h"
#include "gmm/gmm_model.h"
#include "table/codec.h"

namespace jebena {

// For each frame, pairs of a pdf and the weights of its Gaussians.
using GaussianPosterior = std::vector<std::vector<std::pair<int, std::vector<float>>>>;
JEBENA_DECLARE_CODEC(GaussianPosterior, kMarked);

// Scales the entries that belong to the phones, and drops those that become zero. With `whole_frames`, all
// entries of a frame get the mean of their scales instead.
void WeightPhones(const TransitionModel& model, std::span<const int> phones, float scale, bool whole_frames,
                  Posterior& transitions);

// Saves work and keeps the expectation: a weight below the threshold becomes either that or zero.
class RandomPruner {
 public:
  RandomPruner(float threshold, const std::string& utterance);
  float operator()(float weight);

 private:
  float threshold_;
  Random random_;
};

// Each pdf once per frame, in order.
Posterior PdfPosterior(const TransitionModel& model, const Posterior& transitions, RandomPruner prune);

// A weighted sum of log-likelihoods, and the sum of the weights.
struct Likelihood {
  void Add(const Likelihood& other) { total += other.total, frames += other.frames; }
  void Report() const;

  double total = 0, frames = 0;
};

// Divides the weight of each pdf at each frame among its Gaussians, by their posteriors. The pdfs of a frame
// are visited in order, but the frames are not.
Likelihood ShareAmongGaussians(const GmmModel& model, ConstMatrixView features, const Posterior& transitions,
                               FunctionRef<void(int frame, int pdf, std::span<const float> shares)> visit);

// Those shares, without the pdfs of which pruning leaves nothing. Adds to `likelihood`.
GaussianPosterior GaussianPosteriorOf(const GmmModel& model, ConstMatrixView features,
                                      const Posterior& transitions, RandomPruner prune,
                                      Likelihood& likelihood);

// Utterances without a posterior of their own length are counted and left out. An Error from `use` gains the
// key. Throws if no utterance was used.
void ForEachSoftAlignment(const std::string& features_rspecifier, const std::string& posteriors_rspecifier,
                          FunctionRef<void(const std::string& key, ConstMatrixView, const Posterior&)> use);

}  // namespace jebena
