// Mean and variance normalisation that looks only backwards, as a live decoder must.
//
// A frame is normalised by the window of frames that ends with it. While the utterance is too young to fill
// the window, the speaker's earlier utterances stand in for the missing frames, and after them the corpus.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "matrix/matrix.h"

namespace jebena {

struct OnlineCmvnOptions {
  void Register(Options& options);

  int window = 600;
  int speaker_frames = 600, global_frames = 200;  // The most frames for which each may stand in.
  bool means = true, variances = false;
  std::string skipped_dims;
};

// Statistics have the form that feat/cmvn.h describes.
class OnlineCmvn {
 public:
  OnlineCmvn(const OnlineCmvnOptions& options, DoubleMatrix global_stats);

  int dim() const { return global_.cols() - 1; }
  // `speaker` is empty at a speaker's first utterance, and gains the frames of this one.
  Matrix Normalize(ConstMatrixView features, DoubleMatrix& speaker) const;

 private:
  void NormalizeFrame(const DoubleMatrix& stats, std::span<float> frame) const;

  OnlineCmvnOptions options_;
  DoubleMatrix global_;
  std::vector<int> normalized_dims_;
};

}  // namespace jebena
