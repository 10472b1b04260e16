#include "ivector/online_ivectors.h"

#include <map>

#include "feat/transforms.h"
#include "ivector/dense.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

template <class Settings>
Settings ReadSettings(const std::string& file) {
  Settings settings;
  Options options("", {});
  settings.Register(options);
  options.ReadConfig(file);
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

// `weights` has one for each frame, or none. The least posterior applies after the frame's weight.
Posterior WeightedPosteriors(const UbmScorer& ubm, const OnlineIvectorOptions& options,
                             ConstMatrixView frames, std::span<const float> weights) {
  const auto weight_of = [&](int t) { return weights.empty() ? 1 : weights[t]; };
  const auto least = [&](int t) {
    constexpr float kOnlyTheBest = 0.99f;
    return weight_of(t) != 0 ? std::min(options.min_posterior / std::abs(weight_of(t)), kOnlyTheBest)
                             : kOnlyTheBest;
  };
  Posterior posteriors;
  ubm.Posteriors(frames, options.gaussians_per_frame, least, posteriors);
  for (int t = 0; t < frames.rows(); ++t) {
    for (auto& entry : posteriors[t]) entry.second *= options.posterior_scale * weight_of(t);
  }
  return posteriors;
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

struct OnlineIvectorComputer::Model {
  struct Splice {
    void Register(Options& options) {
      options.Add("left-context", &left, "How many earlier frames");
      options.Add("right-context", &right, "How many later frames");
    }

    int left = 4, right = 4;
  };

  Model(const OnlineIvectorOptions& options, const IvectorExtractor& extractor)
      : cmvn(ReadSettings<OnlineCmvnOptions>(options.cmvn_config),
             ReadObject<DoubleMatrix>(options.global_stats)),
        splice(ReadSettings<Splice>(options.splice_config)),
        transform_file(options.transform),
        transform(ReadObject<Matrix>(options.transform)),
        ubm(ReadObject<DiagGmm>(options.ubm)),
        factors(FactorsOf(extractor)),
        prior_offset(extractor.prior_offset) {
    if (ubm.size() != extractor.size() || ubm.dim() != extractor.feature_dim() ||
        transform.rows() != ubm.dim()) {
      Fail("{} ({} dimensions), {} ({} Gaussians of {}) and {} ({} of {}) were not trained together",
           options.transform, transform.rows(), options.ubm, ubm.size(), ubm.dim(), options.extractor,
           extractor.size(), extractor.feature_dim());
    }
    if (std::min(splice.left, splice.right) < 0) Fail("{} has a negative context", options.splice_config);
  }

  Matrix Project(const RowQueue& features, int begin, int end) const {
    const Matrix spliced = SpliceFrames(features.All(), splice.left, splice.right);
    return InContext(transform_file, [&] {
      return TransformFrames(spliced.Rows(begin - features.begin(), end - begin), transform);
    });
  }

  OnlineCmvn cmvn;
  Splice splice;
  std::string transform_file;
  Matrix transform;
  UbmScorer ubm;
  PosteriorFactors factors;
  double prior_offset;
};

OnlineIvectorComputer::OnlineIvectorComputer(const OnlineIvectorOptions& options)
    : options_(Checked(options)),
      model_(std::make_shared<Model>(options, ReadObject<IvectorExtractor>(options.extractor))),
      system_(model_->factors.linear.cols(), model_->factors.linear.cols()) {
  ForgetSpeaker();
}

void OnlineIvectorComputer::ForgetSpeaker() {
  past_ = {};
  count_ = 0;
  quadratic_.assign(model_->factors.quadratic.cols(), 0);
  linear_.assign(system_.rows(), 0);
  EndUtterance();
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
    AddScaled(sum[dim], model_->factors.quadratic.Row(g), quadratic_);
    for (int d = 0; d < dim; ++d) AddScaled(sum[d], model_->factors.linear.Row(g * dim + d), linear_);
  }
}

// A fixed number of steps from the last i-vector, rather than the exact solution: those are the i-vectors
// that Kaldi's live decoders will give the network.
std::vector<float> OnlineIvectorComputer::Refine() {
  constexpr int kSteps = 15;
  std::vector<double>& ivector = utterance_.ivector;
  const double prior_weight = options_.max_count > 0 ? std::max(count_ / options_.max_count, 1.0) : 1;
  UnpackSymmetric(quadratic_, system_);
  for (int d = 0; d < system_.rows(); ++d) system_(d, d) += prior_weight;
  std::vector<double> b = linear_;
  b[0] += prior_weight * model_->prior_offset;
  ConjugateGradients(system_, std::move(b), kSteps, ivector);
  if (!AllFinite(ivector)) Fail("the i-vector is not finite; the features or the extractor have huge values");
  std::vector<float> result(ivector.begin(), ivector.end());
  result[0] = static_cast<float>(ivector[0] - model_->prior_offset);
  return result;
}

// A speaker's past counts for only so much.
void OnlineIvectorComputer::EndUtterance() {
  const auto shrink = [](std::span<double> sums, double count, double most) {
    for (double& sum : sums) sum *= count > most ? most / count : 1;
  };
  if (DoubleMatrix& stats = past_.speaker_so_far; !stats.empty())
    shrink(stats.values(), stats(0, model_->cmvn.dim()), options_.remembered_frames);
  past_.EndUtterance();
  const double most = options_.remembered_frames * options_.posterior_scale;
  shrink(quadratic_, count_, most);
  shrink(linear_, count_, most);
  count_ = std::min(count_, most);
  utterance_ = {};
  utterance_.ivector.resize(system_.rows());
  utterance_.ivector[0] = model_->prior_offset;
}

void OnlineIvectorComputer::Hear(ConstMatrixView features) {
  utterance_.raw.Append(features);
  utterance_.normalized.Append(model_->cmvn.Normalize(features, past_));
}

// A frame whose weight has changed is added again, with the difference.
std::vector<float> OnlineIvectorComputer::Latest(int first, FunctionRef<float(int)> weight_of, bool ends) {
  const Model& model = *model_;
  Utterance& u = utterance_;
  first = std::clamp(first, u.used - static_cast<int>(u.weights.size()), u.used);
  u.weights.erase(u.weights.begin(), u.weights.end() - (u.used - first));
  for (RowQueue* queue : {&u.raw, &u.normalized}) queue->DropBefore(first - model.splice.left);
  u.used = std::max(u.raw.end() - (ends ? 0 : model.splice.right), u.used);
  u.weights.resize(u.used - first);
  std::vector<float> changes;
  for (int t = first; t < u.used; ++t) {
    const float weight = weight_of(t), change = weight - std::exchange(u.weights[t - first], weight);
    if (change != 0 || !changes.empty()) changes.push_back(change);
  }
  if (const int begin = u.used - static_cast<int>(changes.size()); begin < u.used) {
    Matrix frames = model.Project(u.normalized, begin, u.used);
    const Posterior posteriors = WeightedPosteriors(model.ubm, options_, frames, changes);
    if (!options_.normalize_extractor_input) frames = model.Project(u.raw, begin, u.used);
    AddFrames(frames, posteriors);
  }
  return Refine();
}

// The frames behind the last i-vector count for the speaker's next utterance only with `uses_all`.
Matrix OnlineIvectorComputer::Advance(ConstMatrixView features, std::span<const float> weights, bool ends,
                                      bool uses_all) {
  const Model& model = *model_;
  RowQueue &raw = utterance_.raw, &normalized = utterance_.normalized;
  int& used = utterance_.used;
  Hear(features);
  const int period = options_.period, usable = std::max(raw.end() - (ends ? 0 : model.splice.right), 0);
  const int begin = used, first_row = (begin + period - 1) / period, end_row = (usable + period - 1) / period;
  const int end = uses_all ? usable : (end_row - 1) * period + 1;
  Matrix result(end_row - first_row, system_.rows());
  if (end > begin) {
    Matrix frames = model.Project(normalized, begin, end);
    const Posterior posteriors = WeightedPosteriors(model.ubm, options_, frames, weights);
    if (!options_.normalize_extractor_input) frames = model.Project(raw, begin, end);
    const auto use_up_to = [&](int frame) {
      AddFrames(frames.Rows(used - begin, frame - used), std::span(posteriors).subspan(used - begin));
      used = frame;
    };
    for (int r = 0; r < result.rows(); ++r) {
      use_up_to((first_row + r) * period + 1);
      std::ranges::copy(Refine(), result.RowData(r));
    }
    use_up_to(end);
  }
  for (RowQueue* queue : {&raw, &normalized}) queue->DropBefore(used - model.splice.left);
  if (ends) EndUtterance();
  return result;
}

Matrix OnlineIvectorComputer::Compute(ConstMatrixView features, std::span<const float> weights, bool repeat) {
  JEBENA_CHECK(weights.empty() || weights.size() == features.rows());
  if (features.empty()) return {};
  Matrix ivectors = Advance(features, weights, true, repeat);
  if (!repeat) return ivectors;
  Matrix repeated(features.rows(), ivectors.cols());
  for (int t = 0; t < repeated.rows(); ++t)
    std::ranges::copy(ivectors.Row(t / options_.period), repeated.RowData(t));
  return repeated;
}

}  // namespace jebena
