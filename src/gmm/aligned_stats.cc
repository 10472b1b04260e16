#include "gmm/aligned_stats.h"

#include "gmm/moments.h"
#include "hmm/aligned_frames.h"
#include "hmm/exact_sum.h"

namespace jebena {

AlignedStats::AlignedStats(const GmmModel& model, GmmStats& stats)
    : model_(model), stats_(stats), waiting_(model.pdfs.size()) {}

void AlignedStats::Add(ConstMatrixView features, std::span<const int> alignment) {
  JEBENA_CHECK(alignment.size() == features.rows());
  CheckFeatures(features, model_.dim());
  model_.transitions.CheckIds(alignment);
  const size_t full = size_t{FrameBlock::kFrames} * model_.dim();
  for (int t = 0; t < features.rows(); ++t) {
    const int pdf = model_.transitions.Pdf(alignment[t]);
    std::vector<float>& frames = waiting_[pdf];
    frames.reserve(full);
    frames.insert(frames.end(), features.Row(t).begin(), features.Row(t).end());
    if (frames.size() == full) AddWaiting(pdf);
    stats_.transition_counts[alignment[t]] += 1;
  }
  stats_.frames += features.rows();
}

void AlignedStats::Flush() {
  for (int pdf = 0; pdf < waiting_.size(); ++pdf) {
    if (!waiting_[pdf].empty()) AddWaiting(pdf);
  }
}

void AlignedStats::AddWaiting(int pdf) {
  const int dim = model_.dim(), count = static_cast<int>(waiting_[pdf].size()) / dim;
  const ConstMatrixView frames(waiting_[pdf].data(), count, dim, dim);
  block_.Load(frames, 0);
  const FrameBlock::PerFrame scores = block_.LogLikelihoods(model_.pdfs[pdf]);
  for (int t = 0; t < count; ++t) stats_.log_likelihood += OnGrid(scores[t]);

  MixtureStats& mixture = stats_.pdfs[pdf];
  std::array<WeightedFrame, FrameBlock::kFrames> shares;
  for (int g = 0; g < model_.pdfs[pdf].size(); ++g) {
    size_t kept = 0;
    double total = 0;
    for (int t = 0; t < count; ++t) {
      // The moments take the rounded posterior too, or a variance would gain the error times the squared
      // mean.
      const double weight = OnGrid(block_.Posteriors(g)[t]);
      shares[kept] = {frames.RowData(t), weight};
      kept += weight > 0 ? 1 : 0;
      total += weight;
    }
    if (kept == 0) continue;
    mixture.counts[g] += total;
    AddMomentsInLanes(std::span(shares).first(kept), mixture.sums.Row(g), mixture.squares.Row(g));
  }
  waiting_[pdf].clear();
}

}  // namespace jebena
