#include "ivector/online_ivectors.h"

#include <map>

#include "base/log.h"
#include "feat/transforms.h"
#include "ivector/dense.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

template <class Settings>
Settings ReadSettings(const std::string& file) {
  Settings settings;
  Options options("", {"--config=" + file, "--print-args=false", fmt::format("--verbose={}", Verbosity())});
  settings.Register(options);
  options.Parse(0);
  return settings;
}

const OnlineIvectorOptions& Checked(const OnlineIvectorOptions& options) {
  for (const auto& [name, value] : {std::pair{"cmvn-config", &options.cmvn_config},
                                    {"splice-config", &options.splice_config},
                                    {"global-cmvn-stats", &options.global_stats},
                                    {"lda-matrix", &options.transform},
                                    {"diag-ubm", &options.ubm},
                                    {"ivector-extractor", &options.extractor}}) {
    if (value->empty()) Fail("--{} is missing; give --config with an ivector_extractor.conf", name);
  }
  if (options.period < 1 || options.gaussians_per_frame < 1 || !(options.posterior_scale > 0)) {
    Fail("--ivector-period, --num-gselect and --posterior-scale must be positive");
  }
  if (options.min_posterior < 0 || options.min_posterior >= 1) Fail("--min-post must be from 0 to below 1");
  if (options.max_count < 0 || options.remembered_frames < 0) {
    Fail("--max-count and --max-remembered-frames must not be negative");
  }
  return options;
}

PosteriorFactors FactorsOf(const IvectorExtractor& extractor) {
  ThreadPool pool(0);
  return {extractor, pool};
}

// Moves x towards the solution of matrix x = b.
void ConjugateGradients(const DoubleMatrix& matrix, std::vector<double> b, int steps,
                        std::vector<double>& x) {
  const double negligible = 1e-30 * InnerProduct(b, b);
  std::vector<double> image(x.size()), residual = std::move(b);
  MultiplySymmetric(matrix, x, image);
  AddScaled(-1, image, residual);
  std::vector<double> direction = residual;
  for (double error = InnerProduct(residual, residual); steps > 0 && error > negligible; --steps) {
    MultiplySymmetric(matrix, direction, image);
    const double length = error / InnerProduct(direction, image), old_error = error;
    AddScaled(length, direction, x);
    AddScaled(-length, image, residual);
    error = InnerProduct(residual, residual);
    const double kept = error / old_error;
    for (size_t d = 0; d < x.size(); ++d) direction[d] = residual[d] + kept * direction[d];
  }
}

}  // namespace

void OnlineIvectorOptions::Register(Options& options) {
  options.Add("cmvn-config", &cmvn_config, "A file of options of apply-cmvn-online");
  options.Add("splice-config", &splice_config, "A file of options of splice-feats");
  options.Add("global-cmvn-stats", &global_stats, "The statistics of all training features");
  options.Add("lda-matrix", &transform, "The transform of the spliced features (final.mat)");
  options.Add("diag-ubm", &ubm, "The UBM (final.dubm)");
  options.Add("ivector-extractor", &extractor, "The extractor (final.ie)");
  options.Add("ivector-period", &period, "The frames from one i-vector to the next");
  options.Add("num-gselect", &gaussians_per_frame, "The most Gaussians for a frame");
  options.Add("min-post", &min_posterior, "The least posterior of a Gaussian");
  options.Add("posterior-scale", &posterior_scale, "What a frame counts for, as frames are not independent");
  options.Add("max-count", &max_count, "Beyond this count the prior grows with the data; 0 for no limit");
  options.Add("max-remembered-frames", &remembered_frames, "What a speaker's past counts for, at most");
  options.Add("online-cmvn-iextractor", &normalize_extractor_input, "Normalise the extractor's features too");
  options.AddIgnored("use-most-recent-ivector");
  options.AddFixed("greedy-ivector-extractor", "false");
}

void OnlineIvectorComputer::Splice::Register(Options& options) {
  options.Add("left-context", &left, "How many earlier frames");
  options.Add("right-context", &right, "How many later frames");
}

OnlineIvectorComputer::OnlineIvectorComputer(const OnlineIvectorOptions& options)
    : OnlineIvectorComputer(options, ReadObject<IvectorExtractor>(Checked(options).extractor)) {}

OnlineIvectorComputer::OnlineIvectorComputer(const OnlineIvectorOptions& options,
                                             const IvectorExtractor& extractor)
    : options_(options),
      cmvn_(ReadSettings<OnlineCmvnOptions>(options.cmvn_config),
            ReadObject<DoubleMatrix>(options.global_stats)),
      splice_(ReadSettings<Splice>(options.splice_config)),
      transform_(ReadObject<Matrix>(options.transform)),
      ubm_(ReadObject<DiagGmm>(options.ubm)),
      factors_(FactorsOf(extractor)),
      prior_offset_(extractor.prior_offset),
      system_(extractor.ivector_dim(), extractor.ivector_dim()) {
  if (ubm_.size() != extractor.size() || ubm_.dim() != extractor.feature_dim() ||
      transform_.rows() != ubm_.dim()) {
    Fail("{} ({} dimensions), {} ({} Gaussians of {}) and {} ({} of {}) were not trained together",
         options.transform, transform_.rows(), options.ubm, ubm_.size(), ubm_.dim(), options.extractor,
         extractor.size(), extractor.feature_dim());
  }
  ForgetSpeaker();
}

void OnlineIvectorComputer::ForgetSpeaker() {
  cmvn_stats_ = {};
  count_ = 0;
  quadratic_.assign(factors_.quadratic.cols(), 0);
  linear_.assign(factors_.linear.cols(), 0);
}

Matrix OnlineIvectorComputer::Project(ConstMatrixView features) const {
  const Matrix spliced = SpliceFrames(features, splice_.left, splice_.right);
  return InContext(options_.transform, [&] { return TransformFrames(spliced, transform_); });
}

// Neighbouring frames share Gaussians, so each Gaussian's factors are read once for all its frames.
void OnlineIvectorComputer::AddFrames(ConstMatrixView frames,
                                      std::span<const Posterior::value_type> posteriors) {
  const int dim = frames.cols();
  std::map<int, std::vector<double>> sums;  // f_g, then n_g.
  for (int t = 0; t < frames.rows(); ++t) {
    for (const auto& [g, weight] : posteriors[t]) {
      if (weight == 0) continue;
      const std::span<double> sum = sums.try_emplace(g, dim + 1).first->second;
      AddScaled(weight, frames.Row(t), sum.first(dim));
      sum[dim] += weight;
    }
  }
  for (const auto& [g, sum] : sums) {
    count_ += sum[dim];
    AddScaled(sum[dim], factors_.quadratic.Row(g), quadratic_);
    for (int d = 0; d < dim; ++d) AddScaled(sum[d], factors_.linear.Row(g * dim + d), linear_);
  }
}

// A fixed number of steps from the last i-vector, rather than the exact solution: those are the i-vectors
// that Kaldi's live decoders will give the network.
void OnlineIvectorComputer::Refine(std::vector<double>& ivector) {
  constexpr int kSteps = 15;
  const double prior_weight = options_.max_count > 0 ? std::max(count_ / options_.max_count, 1.0) : 1;
  UnpackSymmetric(quadratic_, system_);
  for (int d = 0; d < system_.rows(); ++d) system_(d, d) += prior_weight;
  std::vector<double> b = linear_;
  b[0] += prior_weight * prior_offset_;
  ConjugateGradients(system_, std::move(b), kSteps, ivector);
}

void OnlineIvectorComputer::LimitMemory() {
  const auto shrink = [](std::span<double> sums, double count, double most) {
    for (double& sum : sums) sum *= count > most ? most / count : 1;
  };
  shrink(cmvn_stats_.values(), cmvn_stats_(0, cmvn_.dim()), options_.remembered_frames);
  const double most = options_.remembered_frames * options_.posterior_scale;
  shrink(quadratic_, count_, most);
  shrink(linear_, count_, most);
  count_ = std::min(count_, most);
}

Matrix OnlineIvectorComputer::Compute(ConstMatrixView features, std::span<const float> weights, bool repeat) {
  JEBENA_CHECK(weights.empty() || weights.size() == features.rows());
  if (features.empty()) return {};
  const auto weight_of = [&](int t) { return weights.empty() ? 1 : weights[t]; };
  // The least posterior applies after the frame's weight.
  const auto least = [&](int t) {
    constexpr float kOnlyTheBest = 0.99f;
    return weight_of(t) > 0 ? std::min(options_.min_posterior / weight_of(t), kOnlyTheBest) : kOnlyTheBest;
  };
  Matrix frames = Project(cmvn_.Normalize(features, cmvn_stats_));
  Posterior posteriors;
  ubm_.Posteriors(frames, options_.gaussians_per_frame, least, posteriors);
  for (int t = 0; t < frames.rows(); ++t) {
    for (auto& entry : posteriors[t]) entry.second *= options_.posterior_scale * weight_of(t);
  }
  if (!options_.normalize_extractor_input) frames = Project(features);

  const int step = repeat ? 1 : options_.period;
  Matrix result((frames.rows() - 1) / step + 1, system_.rows());
  std::vector<double> ivector(system_.rows());
  ivector[0] = prior_offset_;
  for (int r = 0, used = 0; r < result.rows(); ++r) {
    const int t = r * step;
    const bool due = t % options_.period == 0;
    if (due || r + 1 == result.rows()) {
      AddFrames(frames.Rows(used, t + 1 - used), std::span(posteriors).subspan(used));
      used = t + 1;
    }
    if (due) Refine(ivector);
    std::ranges::copy(ivector, result.RowData(r));
    result(r, 0) = static_cast<float>(ivector[0] - prior_offset_);
  }
  if (!AllFinite(ivector)) Fail("the i-vector is not finite; the features or the extractor have huge values");
  LimitMemory();
  return result;
}

}  // namespace jebena
