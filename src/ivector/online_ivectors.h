// I-vectors as a live decoder has them: each from the frames so far, and the speaker's earlier utterances.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ivector/extractor.h"
#include "ivector/online_cmvn.h"
#include "ivector/ubm.h"

namespace jebena {

// The lines of an ivector_extractor.conf.
struct OnlineIvectorOptions {
  void Register(Options& options);

  std::string cmvn_config, splice_config;
  std::string global_stats, transform, ubm, extractor;
  int period = 10;
  int gaussians_per_frame = 5;
  float min_posterior = 0.025f, posterior_scale = 0.1f;
  float max_count = 0, remembered_frames = 1000;
  bool normalize_extractor_input = false;
};

// Features are spliced and transformed. The UBM takes them with their means normalised; the extractor, by
// default, as they are, so that the i-vector tells the network about the channel. A copy shares the
// extractor, and may serve another thread.
class OnlineIvectorComputer {
 public:
  // Reads the files that the options name.
  explicit OnlineIvectorComputer(const OnlineIvectorOptions& options);

  void ForgetSpeaker();
  // Row r is from the frames up to r * period, less the prior's offset. With `repeat` there is a row for
  // every frame. `weights` has one for each frame, or none.
  Matrix Compute(ConstMatrixView features, std::span<const float> weights, bool repeat);
  // The same for an utterance that arrives in blocks: gives the rows that have become known.
  Matrix Feed(ConstMatrixView features, bool ends) { return Advance(features, {}, ends, false); }

  // Or, in place of Feed, with weights that a search revises. Hear takes the next frames, and Latest gives
  // the i-vector of all so far. Those before `first` keep the weights that they had, from then on.
  void Hear(ConstMatrixView features);
  std::vector<float> Latest(int first, FunctionRef<float(int frame)> weight_of, bool ends);
  void EndUtterance();

 private:
  struct Model;
  struct Utterance {
    RowQueue raw, normalized;
    int used = 0;  // The frames that are in the sums.
    std::vector<double> ivector;
    std::vector<float> weights;  // Of the last of those frames, which may be revised.
  };

  Matrix Advance(ConstMatrixView features, std::span<const float> weights, bool ends, bool uses_all);
  void AddFrames(ConstMatrixView frames, std::span<const Posterior::value_type> posteriors);
  // Improves the i-vector, and returns it less the prior's offset.
  std::vector<float> Refine();

  OnlineIvectorOptions options_;
  std::shared_ptr<const Model> model_;

  // Of the speaker. The sums are those in A, packed, and in b: see extractor.h.
  OnlineCmvn::Past past_;
  double count_ = 0;
  std::vector<double> quadratic_, linear_;

  Utterance utterance_;
  DoubleMatrix system_;  // Work space for A.
};

}  // namespace jebena
