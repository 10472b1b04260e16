#include "ivector/online_cmvn.h"

#include <numeric>

#include "base/text.h"
#include "feat/cmvn.h"
#include "hmm/aligned_frames.h"
#include "ivector/dense.h"

namespace jebena {
namespace {

double CountOf(const DoubleMatrix& stats) { return stats.empty() ? 0 : stats(0, stats.cols() - 1); }

void AddFrame(std::span<const float> frame, double sign, DoubleMatrix& stats) {
  double *sums = stats.RowData(0), *squares = stats.RowData(1);
  for (size_t d = 0; d < frame.size(); ++d) {
    sums[d] += sign * frame[d];
    squares[d] += sign * frame[d] * frame[d];
  }
  sums[frame.size()] += sign;
}

// Adds `frames` frames that are typical of `source`.
void StandIn(const DoubleMatrix& source, double frames, DoubleMatrix& stats) {
  if (frames > 0) AddScaled(frames / CountOf(source), source.values(), stats.values());
}

}  // namespace

void OnlineCmvnOptions::Register(Options& options) {
  options.Add("cmn-window", &window, "The frames that normalise a frame, itself the last");
  options.Add("speaker-frames", &speaker_frames, "For how many of them earlier utterances may stand in");
  options.Add("global-frames", &global_frames, "For how many the global statistics may");
  options.Add("norm-means", &means, "Subtract the means");
  options.Add("norm-vars", &variances, "Also divide by the deviations");
  options.Add("skip-dims", &skipped_dims, "Dimensions to leave as they are, such as 13:14");
}

OnlineCmvn::OnlineCmvn(const OnlineCmvnOptions& options, DoubleMatrix global_stats)
    : options_(options), global_(std::move(global_stats)) {
  if (global_.rows() != 2 || global_.cols() < 2 || !(CountOf(global_) > 0) || !AllFinite(global_.values())) {
    Fail("the global statistics are not those of any frames; make them with 'matrix-sum scp:cmvn.scp FILE'");
  }
  if (options.window < 1 || options.speaker_frames < 0 || options.global_frames < 0) {
    Fail("--cmn-window must be positive, and --speaker-frames and --global-frames not negative");
  }
  if (options.variances && !options.means) Fail("--norm-vars=true needs --norm-means=true");
  normalized_dims_.resize(options.means ? dim() : 0);
  std::iota(normalized_dims_.begin(), normalized_dims_.end(), 0);
  for (const int d : InContext("--skip-dims", [&] { return ParseIntList(options.skipped_dims); })) {
    if (d < 0 || d >= dim()) Fail("--skip-dims names {}, but the dimensions are 0 to {}", d, dim() - 1);
    std::erase(normalized_dims_, d);
  }
}

void OnlineCmvn::NormalizeFrame(const DoubleMatrix& stats, std::span<float> frame) const {
  constexpr double kLeastVariance = 1e-20;
  const double share = 1 / CountOf(stats);
  for (const int d : normalized_dims_) {
    const double mean = stats(0, d) * share;
    double value = frame[d] - mean;
    if (options_.variances) value /= std::sqrt(std::max(stats(1, d) * share - mean * mean, kLeastVariance));
    frame[d] = static_cast<float>(value);
  }
}

Matrix OnlineCmvn::Normalize(ConstMatrixView features, Past& past) const {
  if (features.empty()) return {};
  if (features.cols() != dim()) {
    Fail("the features have dimension {}, but the global statistics are for {}", features.cols(), dim());
  }
  CheckFeatures(features, dim());
  Matrix result(features);
  if (past.window.empty()) past.window = {2, dim() + 1};
  const DoubleMatrix& speaker = past.earlier_utterances;
  DoubleMatrix &window = past.window, filled;
  const int first = past.frames.end();
  past.frames.Append(features);
  for (int t = 0; t < features.rows(); ++t) {
    AddFrame(features.Row(t), 1, window);
    if (const int old = first + t - options_.window; old >= 0)
      AddFrame(past.frames.Range(old, old + 1).Row(0), -1, window);
    const double missing = options_.window - CountOf(window);
    const double from_speaker = std::min({missing, 1.0 * options_.speaker_frames, CountOf(speaker)});
    filled = window;
    StandIn(speaker, from_speaker, filled);
    StandIn(global_, std::min(missing - from_speaker, 1.0 * options_.global_frames), filled);
    NormalizeFrame(filled, result.Row(t));
  }
  past.frames.DropBefore(past.frames.end() - options_.window);
  AccumulateCmvn(features, {}, past.speaker_so_far);
  return result;
}

}  // namespace jebena
