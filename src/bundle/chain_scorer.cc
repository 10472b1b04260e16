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

ChainScorer::ChainScorer(const ChainParts& parts, NnetModel model, Device& device)
    : parts_(parts),
      transitions_(std::make_shared<TransitionModel>(std::move(*model.transitions))),
      network_(device, std::move(model.network), model.priors, InferenceOf(parts)) {
  if (parts.ivectors) ivectors_.emplace(*parts.ivectors);
  if (parts.online_cmvn)
    online_cmvn_.emplace(*parts.online_cmvn, ReadObject<DoubleMatrix>(parts.global_stats));
}

ChainScorer::ChainScorer(const ChainScorer& other, Device& device)
    : parts_(other.parts_),
      transitions_(other.transitions_),
      ivectors_(other.ivectors_),
      online_cmvn_(other.online_cmvn_),
      network_(device, other.network_) {}

int ChainScorer::rate() const {
  return static_cast<int>(std::lround(parts_.features.mel.frames.sample_frequency));
}

double ChainScorer::frame_seconds() const {
  return 1e-3 * parts_.features.mel.frames.frame_shift_ms * parts_.search.frame_subsampling_factor;
}

void ChainScorer::BeginRecording() {
  if (ivectors_) ivectors_->ForgetSpeaker();
  past_ = {};
}

void ChainScorer::EndUtterance() {
  if (ivectors_) ivectors_->EndUtterance();
  past_.EndUtterance();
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
  if (online_cmvn_) features = online_cmvn_->Normalize(features, past_);
  return network_.ComputeWith(features, ivectors);
}

ChainScorer::Live::Live(ChainScorer& scorer)
    : scorer_(scorer),
      features_(scorer.parts_.features.mel.frames,
                [&scorer](std::vector<float> signal, int64_t first) {
                  return scorer.extractor_.Compute(std::move(signal), "", first);
                }),
      silence_phones_(ParseIntList(scorer.parts_.search.silence_phones)) {
  if (scorer.is_looped()) {
    looped_.emplace(scorer.network_);
  } else {
    scores_.emplace(scorer.network_);
  }
}

Matrix ChainScorer::Live::Feed(std::span<const float> samples, bool ends, int first_frame,
                               std::span<const int> phones) {
  constexpr int kFramesRevised = 100;
  std::optional<OnlineIvectorComputer>& extractor = scorer_.ivectors_;
  Matrix features = features_.Feed(samples, ends), ivectors;
  if (extractor && looped_) extractor->Hear(features);
  if (extractor && !looped_) ivectors = extractor->Feed(features, ends);
  if (scorer_.online_cmvn_) features = scorer_.online_cmvn_->Normalize(features, scorer_.past_);
  if (scores_) return scores_->Feed(features, ivectors, ends);

  // The frames that the search has not reached count as its last one, or at first as silence.
  const ChainSearch& settings = scorer_.parts_.search;
  const int step = settings.frame_subsampling_factor, searched = static_cast<int>(phones.size());
  const auto weight_of = [&](int frame) {
    if (silence_phones_.empty()) return 1.0F;
    const bool is_silence =
        phones.empty() ||
        std::ranges::count(silence_phones_, phones[std::clamp(frame / step - first_frame, 0, searched - 1)]) >
            0;
    return is_silence ? settings.silence_weight : 1;
  };
  return looped_->Feed(features, ends, [&](int) {
    return extractor->Latest(step * (first_frame + std::max(searched - kFramesRevised, 0)), weight_of, ends);
  });
}

}  // namespace jebena
