#include "ivector/extractor_stats.h"

#include <numbers>
#include <numeric>

#include "hmm/aligned_frames.h"
#include "ivector/dense.h"
#include "matrix/matrix_io.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

// A count, then matrices of one shape. Returns them one below another.
DoubleMatrix ReadStacked(Reader& in) {
  std::vector<double> values;
  int rows = 0, cols = 0;
  for (int count = in.Count(); count > 0; --count) {
    const DoubleMatrix part = ReadMatrix<double>(in);
    if (rows > 0 && part.cols() != cols) Fail("the sums differ in size; the statistics are damaged");
    rows += part.rows();
    cols = part.cols();
    values.insert(values.end(), part.values().begin(), part.values().end());
  }
  return {rows, cols, std::move(values)};
}

void Check(const ExtractorStats& stats) {
  if (stats.frame_scatters.empty()) Fail("statistics made with --update-variances=false are not supported");
  bool sound = stats.frame_scatters.size() == stats.size() && stats.ivector_dim() > 0 &&
               stats.cross.rows() == int64_t{stats.size()} * stats.feature_dim() &&
               stats.cross.cols() == stats.ivector_dim() && stats.moments.rows() == stats.size() &&
               stats.moments.cols() == PackedSize(stats.ivector_dim()) &&
               stats.ivector_sum.size() == stats.ivector_dim() && AllFinite(stats.counts) &&
               AllFinite(stats.cross.values()) && AllFinite(stats.moments.values());
  for (const DoubleMatrix& scatter : stats.frame_scatters) {
    sound = sound && scatter.rows() == stats.feature_dim() && AllFinite(scatter.values());
  }
  if (!sound) Fail("the sums differ in size, or are not finite; the statistics are damaged");
}

}  // namespace

ExtractorStats ExtractorStats::For(const IvectorExtractor& extractor) {
  const int size = extractor.size(), features = extractor.feature_dim(), dim = extractor.ivector_dim();
  return {.counts = std::vector<double>(size),
          .cross = DoubleMatrix(size * features, dim),
          .moments = DoubleMatrix(size, PackedSize(dim)),
          .frame_scatters = std::vector(size, DoubleMatrix(features, features)),
          .ivector_sum = std::vector<double>(dim),
          .ivector_scatter = DoubleMatrix(dim, dim)};
}

ExtractorStats ExtractorStats::Read(Reader& in) {
  ExtractorStats stats;
  in.Expect("<IvectorExtractorStats>");
  in.Expect("<TotAuxf>");
  stats.objective = in.Double();
  in.Expect("<gamma>");
  stats.counts = ReadVector<double>(in);
  in.Expect("<Y>");
  stats.cross = ReadStacked(in);
  in.Expect("<R>");
  stats.moments = ReadMatrix<double>(in);
  for (const char* token : {"<Q>", "<G>"}) {
    in.Expect(token);
    if (!ReadMatrix(in).empty()) Fail("statistics of an extractor with --use-weights=true are not supported");
  }
  in.Expect("<S>");
  for (int count = in.Count(); count > 0; --count) stats.frame_scatters.push_back(ReadSymmetric(in));
  in.Expect("<NumIvectors>");
  stats.utterances = in.Double();
  in.Expect("<IvectorSum>");
  stats.ivector_sum = ReadVector<double>(in);
  in.Expect("<IvectorScatter>");
  stats.ivector_scatter = ReadSymmetric(in);
  in.Expect("</IvectorExtractorStats>");
  Check(stats);
  return stats;
}

void ExtractorStats::Write(Writer& out) const {
  out.Token("<IvectorExtractorStats>").Token("<TotAuxf>").Double(objective);
  WriteVector(out.Token("<gamma>"), counts);
  out.Token("<Y>").Int(size());
  for (int g = 0; g < size(); ++g) WriteMatrix(out, CrossOf(g));
  WriteMatrix(out.Token("<R>"), Matrix(moments));
  WriteMatrix(out.Token("<Q>"), ConstMatrixView());
  WriteMatrix(out.Token("<G>"), ConstDoubleMatrixView());
  out.Token("<S>").Int(size());
  for (const DoubleMatrix& scatter : frame_scatters) WriteSymmetric(out, scatter);
  WriteVector(out.Token("<NumIvectors>").Double(utterances).Token("<IvectorSum>"), ivector_sum);
  WriteSymmetric(out.Token("<IvectorScatter>"), ivector_scatter);
  out.Token("</IvectorExtractorStats>");
}

double ExtractorStats::TotalCount() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

void ExtractorStats::Add(const ExtractorStats& other) {
  if (other.size() != size() || other.feature_dim() != feature_dim() ||
      other.ivector_dim() != ivector_dim()) {
    Fail("the statistics differ in shape; were they made with different models?");
  }
  objective += other.objective;
  AddScaled(1, other.counts, counts);
  AddScaled(1, other.cross.values(), cross.values());
  AddScaled(1, other.moments.values(), moments.values());
  for (int g = 0; g < size(); ++g) AddScaled(1, other.frame_scatters[g].values(), frame_scatters[g].values());
  utterances += other.utterances;
  AddScaled(1, other.ivector_sum, ivector_sum);
  AddScaled(1, other.ivector_scatter.values(), ivector_scatter.values());
}

ExtractorAccumulator::ExtractorAccumulator(const IvectorExtractor& extractor, int threads)
    : extractor_(extractor),
      pool_(threads),
      factors_(extractor, pool_),
      stats_(ExtractorStats::For(extractor)),
      members_(extractor.size()) {}

void ExtractorAccumulator::Add(const Matrix& features, const Posterior& posteriors) {
  constexpr int kBatchUtterances = 128, kBatchFrames = 200'000;
  JEBENA_CHECK(posteriors.size() == features.rows());
  CheckFeatures(features, extractor_.feature_dim());
  for (int t = 0; t < features.rows(); ++t) {
    for (const auto& [g, weight] : posteriors[t]) {
      if (g < 0 || g >= extractor_.size() || !(weight >= 0 && std::isfinite(weight))) {
        Fail("frame {} gives Gaussian {} of {} the posterior {}; were the posteriors made with another UBM?",
             t, g, extractor_.size(), weight);
      }
      members_[g].push_back({static_cast<int>(batch_.size()), t, weight});
    }
  }
  batch_.push_back(features);
  batch_frames_ += features.rows();
  if (batch_.size() == kBatchUtterances || batch_frames_ >= kBatchFrames) AddBatch();
}

// Adds Gaussian g's frames to S_g, and to each utterance's n_g and f_g.
void ExtractorAccumulator::SumFrames(int g, DoubleMatrix& counts, DoubleMatrix& sums) {
  const int dim = extractor_.feature_dim();
  DoubleMatrix weighted(static_cast<int>(members_[g].size()), dim);
  int row = 0;
  for (const auto& [utterance, frame, weight] : members_[g]) {
    const std::span<const float> x = batch_[utterance].Row(frame);
    counts(utterance, g) += weight;
    stats_.counts[g] += weight;
    AddScaled(weight, x, sums.Cols(g * dim, dim).Row(utterance));
    AddScaled(std::sqrt(double{weight}), x, weighted.Row(row++));
  }
  AddGram(weighted, stats_.frame_scatters[g]);
  members_[g].clear();
}

// Turns the sums in A and b into E[w w'] and E[w]. Returns the part of the log-likelihood that comes from
// integrating over w: (b' A^-1 b - log det A - p^2) / 2.
double ExtractorAccumulator::SolvePosterior(std::span<double> quadratic, std::span<double> linear) const {
  const int dim = extractor_.ivector_dim();
  const double offset = extractor_.prior_offset;
  DoubleMatrix matrix(dim, dim);
  UnpackSymmetric(quadratic, matrix);
  for (int d = 0; d < dim; ++d) matrix(d, d) += 1;
  std::vector<double> b(linear.begin(), linear.end());
  b[0] += offset;
  const std::optional<double> log_determinant = InvertPositive(matrix);
  if (!log_determinant) Fail("an i-vector cannot be computed; the posteriors or the model have huge values");
  MultiplySymmetric(matrix, b, linear);
  AddOuterProduct(1, linear, matrix);
  PackSymmetric(matrix, quadratic);
  return (InnerProduct(b, linear) - *log_determinant - offset * offset) / 2;
}

// Each matrix has a row for each utterance.
void ExtractorAccumulator::AddBatch() {
  const int size = static_cast<int>(batch_.size()), dim = extractor_.ivector_dim();
  DoubleMatrix counts(size, extractor_.size()), sums(size, factors_.linear.rows());
  pool_.Run(extractor_.size(), [&](int g, int) { SumFrames(g, counts, sums); });

  DoubleMatrix quadratic(size, PackedSize(dim)), linear(size, dim);
  AddProduct(pool_, counts, kPlain, factors_.quadratic, quadratic);
  AddProduct(pool_, sums, kPlain, factors_.linear, linear);
  std::vector<double> objectives(size);
  pool_.Run(size, [&](int u, int) { objectives[u] = SolvePosterior(quadratic.Row(u), linear.Row(u)); });

  AddProduct(pool_, counts, kTransposed, quadratic, stats_.moments);
  AddProduct(pool_, sums, kTransposed, linear, stats_.cross);
  std::vector<double> scatter(PackedSize(dim));
  PackSymmetric(stats_.ivector_scatter, scatter);
  for (int u = 0; u < size; ++u) {
    stats_.objective += objectives[u];
    AddScaled(1, linear.Row(u), stats_.ivector_sum);
    AddScaled(1, quadratic.Row(u), scatter);
  }
  UnpackSymmetric(scatter, stats_.ivector_scatter);
  stats_.utterances += size;
  batch_.clear();
  batch_frames_ = 0;
}

ExtractorStats ExtractorAccumulator::Finish() && {
  if (!batch_.empty()) AddBatch();
  // The rest of the log-likelihood is that of the frames at w = 0.
  for (int g = 0; g < extractor_.size(); ++g) {
    if (stats_.counts[g] == 0) continue;
    DoubleMatrix factor = extractor_.precisions[g];
    const double log_volume = FactorCholesky(factor).value() - factor.rows() * std::log(2 * std::numbers::pi);
    stats_.objective +=
        stats_.counts[g] * (std::log(extractor_.weights[g]) + log_volume / 2) -
        InnerProduct(extractor_.precisions[g].values(), stats_.frame_scatters[g].values()) / 2;
  }
  return std::move(stats_);
}

}  // namespace jebena
