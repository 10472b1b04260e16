// Mean and variance normalisation that looks only backwards, as a live decoder must.
//
// A frame is normalised by the window of frames that ends with it. While the utterance is too young to fill
// the window, the speaker's earlier utterances stand in for the missing frames, and after them the corpus.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "matrix/row_queue.h"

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
  // What normalising goes on from. Statistics are empty before their first frame.
  struct Past {
    void EndUtterance() { *this = {speaker_so_far, speaker_so_far}; }

    DoubleMatrix earlier_utterances = {}, speaker_so_far = {}, window = {};
    RowQueue frames = {};
  };
  // The utterance's next frames.
  Matrix Normalize(ConstMatrixView features, Past& past) const;

 private:
  void NormalizeFrame(const DoubleMatrix& stats, std::span<float> frame) const;

  OnlineCmvnOptions options_;
  DoubleMatrix global_;
  std::vector<int> normalized_dims_;
};

}  // namespace jebena
