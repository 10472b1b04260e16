// I-vectors as a live decoder has them: each from the frames so far, and the speaker's earlier utterances.
#pragma once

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
// default, as they are, so that the i-vector tells the network about the channel.
class OnlineIvectorComputer {
 public:
  // Reads the files that the options name.
  explicit OnlineIvectorComputer(const OnlineIvectorOptions& options);

  void ForgetSpeaker();
  // Row r is from the frames up to r * period, less the prior's offset. With `repeat` there is a row for
  // every frame. `weights` has one for each frame, or none.
  Matrix Compute(ConstMatrixView features, std::span<const float> weights, bool repeat);

 private:
  struct Splice {
    void Register(Options& options);

    int left = 4, right = 4;
  };

  OnlineIvectorComputer(const OnlineIvectorOptions& options, const IvectorExtractor& extractor);
  Matrix Project(ConstMatrixView features) const;
  void AddFrames(ConstMatrixView frames, std::span<const Posterior::value_type> posteriors);
  void Refine(std::vector<double>& ivector);
  void LimitMemory();

  OnlineIvectorOptions options_;
  OnlineCmvn cmvn_;
  Splice splice_;
  Matrix transform_;
  UbmScorer ubm_;
  PosteriorFactors factors_;
  double prior_offset_;

  // Of the speaker. The sums are those in A, packed, and in b: see extractor.h.
  DoubleMatrix cmvn_stats_;
  double count_ = 0;
  std::vector<double> quadratic_, linear_;

  DoubleMatrix system_;  // Work space for A.
};

}  // namespace jebena
