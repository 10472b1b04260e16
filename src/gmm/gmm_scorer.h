// Gives a search the GMM likelihoods that it asks for, and computes no others.
#pragma once

#include <vector>

#include "gmm/frame_block.h"
#include "gmm/gmm_model.h"
#include "hmm/frame_scorer.h"

namespace jebena {

class GmmScorer final : public FrameScorer {
 public:
  // The model must outlive this object, and the features their search.
  explicit GmmScorer(const GmmModel& model);
  // Throws if the features do not suit the model.
  void SetFeatures(ConstMatrixView features);

  int num_frames() const override { return features_.rows(); }
  int num_pdfs() const override { return static_cast<int>(mixtures_.size()); }
  bool scores_all_pdfs() const override { return false; }
  const float* Score(int frame, std::span<const int> pdfs) override;

 private:
  std::span<const DiagGmm> mixtures_;
  ConstMatrixView features_;
  FrameBlock block_;
  int block_start_ = -1;
  // By pdf.
  std::vector<char> is_scored_;
  std::vector<FrameBlock::PerFrame> block_scores_;
  std::vector<float> row_;
};

}  // namespace jebena
