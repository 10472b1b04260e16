#include "gmm/gmm_scorer.h"

#include <algorithm>

#include "hmm/aligned_frames.h"

namespace jebena {

GmmScorer::GmmScorer(const GmmModel& model)
    : mixtures_(model.pdfs),
      is_scored_(mixtures_.size()),
      block_scores_(mixtures_.size()),
      row_(mixtures_.size()) {}

void GmmScorer::SetFeatures(ConstMatrixView features) {
  CheckFeatures(features, mixtures_[0].dim());
  features_ = features;
  block_start_ = -1;
}

const float* GmmScorer::Score(int frame, std::span<const int> pdfs) {
  const int lane = frame % FrameBlock::kFrames;
  if (frame - lane != block_start_) {
    block_start_ = frame - lane;
    block_.Load(features_, block_start_);
    std::ranges::fill(is_scored_, false);
  }
  for (const int pdf : pdfs) {
    if (!is_scored_[pdf]) block_scores_[pdf] = block_.LogLikelihoods(mixtures_[pdf]);
    is_scored_[pdf] = true;
    row_[pdf] = block_scores_[pdf][lane];
  }
  return row_.data();
}

}  // namespace jebena
