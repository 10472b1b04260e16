#include "bundle/chain_scorer.h"

namespace jebena {
namespace {

InferenceOptions InferenceOf(const ChainParts& parts) {
  return {.frame_subsampling_factor = parts.search.frame_subsampling_factor,
          .frames_per_chunk = parts.search.frames_per_chunk,
          .extra = {parts.search.extra_left_context, parts.search.extra_right_context},
          .online_ivector_period = parts.ivectors ? parts.ivectors->period : 0,
          .ivectors_from_caller = parts.ivectors.has_value()};
}

}  // namespace

ChainScorer::ChainScorer(const ChainParts& parts, Device& device)
    : parts_(parts),
      model_(ReadAcousticModel(parts.model)),
      extractor_(parts.features.mel),
      network_(device, std::move(model_.network), model_.priors, InferenceOf(parts)) {
  if (parts.ivectors) ivectors_.emplace(*parts.ivectors);
}

int ChainScorer::rate() const {
  return static_cast<int>(std::lround(parts_.features.mel.frames.sample_frequency));
}

double ChainScorer::frame_seconds() const {
  return 1e-3 * parts_.features.mel.frames.frame_shift_ms * parts_.search.frame_subsampling_factor;
}

void ChainScorer::BeginRecording() {
  if (ivectors_) ivectors_->ForgetSpeaker();
}

Matrix ChainScorer::Scores(std::vector<float> signal) {
  Matrix features = extractor_.Compute(std::move(signal), "");
  if (features.empty()) return {};
  if (parts_.features.subtract_mean) SubtractMean(features);
  const Matrix ivectors = ivectors_ ? ivectors_->Compute(features, {}, false) : Matrix();
  if (parts_.cmvn.means) {
    DoubleMatrix stats;
    AccumulateCmvn(features, {}, stats);
    ApplyCmvn(parts_.cmvn, stats, features);
  }
  return network_.ComputeWith(features, ivectors);
}

}  // namespace jebena
