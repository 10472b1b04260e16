#include "gmm/lda.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/log.h"
#include "hmm/exact_sum.h"
#include "matrix/linalg.h"
#include "matrix/matrix_io.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

void AddScaled(double scale, std::span<const double> from, std::span<double> to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += scale * from[i];
}

void ScaleRow(double scale, std::span<double> row) {
  for (double& value : row) value *= scale;
}

// Turns a symmetric matrix into its eigenvectors, and returns the eigenvalues.
std::vector<double> Diagonalize(DoubleMatrix& matrix) {
  std::vector<double> values(matrix.rows());
  const bool finite = std::ranges::all_of(matrix.values(), [](double x) { return std::isfinite(x); });
  if (!finite || !SymmetricEigenSolver(matrix.rows()).Solve(matrix, values)) {
    Fail("the LDA statistics are not finite: look for NaN or infinity in the features");
  }
  return values;
}

// A matrix A with A covariance A' = I.
DoubleMatrix WhiteningOf(DoubleMatrix covariance) {
  const std::vector<double> variances = Diagonalize(covariance);
  const double mean = std::accumulate(variances.begin(), variances.end(), 0.0) / variances.size();
  if (!(mean > 0)) Fail("the features do not vary within any class");
  const auto flat = std::ranges::count_if(variances, [&](double v) { return v < 1e-6 * mean; });
  const double added = flat > 0 ? 1e-3 * mean : 0;
  if (flat > 0)
    Warn("The features are constant in {} directions: adding {:.3g} to every variance", flat, added);
  for (int r = 0; r < covariance.rows(); ++r) {
    ScaleRow(1 / std::sqrt(std::max(variances[r], 0.0) + added), covariance.Row(r));
  }
  return covariance;
}

// With M M' = U S^2 U', this is U min(1, limit / S) U' M.
DoubleMatrix LimitSingularValues(const DoubleMatrix& matrix, double limit) {
  DoubleMatrix basis = Product(matrix, kPlain, matrix, kTransposed);
  const std::vector<double> squares = Diagonalize(basis);
  DoubleMatrix rotated = Product(basis, kPlain, matrix, kPlain);
  for (int r = 0; r < rotated.rows(); ++r) {
    if (squares[r] > limit * limit) ScaleRow(limit / std::sqrt(squares[r]), rotated.Row(r));
  }
  return Product(basis, kTransposed, rotated, kPlain);
}

}  // namespace

LdaStats::LdaStats(int num_classes, int dim, Sums sums)
    : exact_(sums == kExact), counts_(num_classes), sums_(num_classes, dim), scatter_(dim, dim) {}

double LdaStats::count() const { return std::accumulate(counts_.begin(), counts_.end(), 0.0); }

void LdaStats::Accumulate(ConstMatrixView features, const Posterior& classes) {
  JEBENA_CHECK(features.cols() == dim() && features.rows() == classes.size());
  const auto used = static_cast<int>(classes.size() - std::ranges::count(classes, Posterior::value_type()));
  DoubleMatrix rows(used, dim()), weighted(used, dim());
  for (int t = 0, r = 0; t < features.rows(); ++t) {
    if (classes[t].empty()) continue;
    std::ranges::copy(features.Row(t), rows.RowData(r));
    double total = 0;
    for (const auto& [id, given] : classes[t]) {
      if (id < 0 || id >= num_classes()) Fail("class {} is not among the {} of the LDA", id, num_classes());
      const double weight = exact_ ? OnGrid(given) : given;
      counts_[id] += weight;
      for (int d = 0; d < dim(); ++d)
        sums_(id, d) += exact_ ? OnGrid(weight * rows(r, d)) : weight * rows(r, d);
      total += weight;
    }
    AddScaled(total, rows.Row(r), weighted.Row(r));
    ++r;
  }
  if (used > 0) AddProduct(1, weighted, rows, scatter_);
}

void LdaStats::AddProduct(double scale, const DoubleMatrix& a, const DoubleMatrix& b,
                          DoubleMatrix& sum) const {
  if (!exact_) return Gemm(scale, a, kTransposed, b, kPlain, 1.0, sum);
  // The lower triangle stands for both, as it does in a file.
  const DoubleMatrix product = Product(a, kTransposed, b, kPlain);
  for (int r = 0; r < dim(); ++r) {
    for (int c = 0; c <= r; ++c) sum(c, r) = sum(r, c) += OnCoarseGrid(scale * product(r, c));
  }
}

void LdaStats::Add(const LdaStats& other) {
  if (other.num_classes() != num_classes() || other.dim() != dim()) {
    Fail("statistics of {} classes and dimension {} cannot be added to those of {} and {}",
         other.num_classes(), other.dim(), num_classes(), dim());
  }
  AddScaled(1, other.counts_, counts_);
  AddScaled(1, other.sums_.values(), sums_.values());
  AddScaled(1, other.scatter_.values(), scatter_.values());
}

void LdaStats::AddScatterOfMeans(double scale, DoubleMatrix& scatter) const {
  DoubleMatrix means = sums_;
  for (int c = 0; c < num_classes(); ++c) ScaleRow(counts_[c] == 0 ? 0 : 1 / counts_[c], means.Row(c));
  AddProduct(scale, means, sums_, scatter);
}

std::vector<double> LdaStats::Mean() const {
  const double scale = 1 / count();
  std::vector<double> mean(dim());
  for (int c = 0; c < num_classes(); ++c) AddScaled(scale, sums_.Row(c), mean);
  return mean;
}

DoubleMatrix LdaStats::WithinClassCovariance() const {
  DoubleMatrix covariance = scatter_;
  AddScatterOfMeans(-1, covariance);
  ScaleRow(1 / count(), covariance.values());
  return covariance;
}

DoubleMatrix LdaStats::BetweenClassCovariance() const {
  DoubleMatrix covariance(dim(), dim());
  AddScatterOfMeans(1, covariance);
  ScaleRow(1 / count(), covariance.values());
  const std::vector<double> mean = Mean();
  for (int r = 0; r < dim(); ++r) AddScaled(-mean[r], mean, covariance.Row(r));
  return covariance;
}

LdaStats LdaStats::Read(Reader& in) {
  in.Expect("<LDAACCS>");
  in.Expect("<VECSIZE>");
  const int dim = in.Count();
  in.Expect("<NUMCLASSES>");
  const int num_classes = in.Count();
  LdaStats stats(0, 0);
  in.Expect("<ZERO_ACCS>");
  stats.counts_ = ReadVector<double>(in);
  in.Expect("<FIRST_ACCS>");
  stats.sums_ = ReadMatrix<double>(in);
  if (stats.sums_.empty() || stats.dim() != dim || stats.num_classes() != num_classes ||
      stats.counts_.size() != num_classes) {
    Fail("the statistics are not of {} classes and dimension {}, as their header says", num_classes, dim);
  }
  in.Expect("<SECOND_ACCS>");
  stats.exact_ = in.binary() && in.PeekToken() == "DP";
  stats.scatter_ = ReadSymmetric(in);
  if (stats.scatter_.rows() != dim) Fail("the second-order statistics are not of dimension {}", dim);
  in.Expect("</LDAACCS>");
  stats.AddScatterOfMeans(1, stats.scatter_);
  return stats;
}

// The file holds the scatter about the class means, which loses less in single precision. With exact sums,
// Read adds back the very numbers that are subtracted here.
void LdaStats::Write(Writer& out) const {
  DoubleMatrix within = scatter_;
  AddScatterOfMeans(-1, within);
  const auto write = [&]<class T>(T) {
    WriteVector(out.Token("<ZERO_ACCS>"), std::vector<T>(counts_.begin(), counts_.end()));
    WriteMatrix(out.Token("<FIRST_ACCS>"), BasicMatrix<T>(sums_.view()));
    WriteSymmetric<T>(out.Token("<SECOND_ACCS>"), within);
  };
  out.Token("<LDAACCS>").Token("<VECSIZE>").Int(dim()).Token("<NUMCLASSES>").Int(num_classes());
  exact_ ? write(double{}) : write(float{});
  out.Token("</LDAACCS>");
}

LdaStats SumLdaFiles(std::span<const std::string> names) {
  auto sum = ReadObject<LdaStats>(names[0]);
  for (const std::string& name : names.subspan(1)) {
    const auto part = ReadObject<LdaStats>(name);
    InContext(name, [&] { sum.Add(part); });
  }
  return sum;
}

void FeatureTransformOptions::Register(Options& options) {
  options.Add("dim", &dim, "Directions to keep; -1 keeps all");
  options.Add("within-class-factor", &within_class_factor,
              "The within-class variance to aim at; 1 is plain LDA");
  options.Add("max-singular-value", &max_singular_value, "A limit on the transform's gain, if positive");
  options.Add("remove-offset", &remove_offset, "Add a column that makes the mean zero");
}

Matrix EstimateFeatureTransform(const LdaStats& stats, const FeatureTransformOptions& options) {
  const int dim = stats.dim(), kept = options.dim <= 0 ? dim : options.dim;
  if (kept > dim) Fail("--dim={} is more than the features' dimension, {}", kept, dim);
  if (!(options.within_class_factor >= 0)) Fail("--within-class-factor must not be negative");
  if (!(stats.count() > 0)) Fail("the LDA statistics hold no frames");

  const DoubleMatrix whitening = WhiteningOf(stats.WithinClassCovariance());
  DoubleMatrix directions = Product(Product(whitening, kPlain, stats.BetweenClassCovariance(), kPlain),
                                    kPlain, whitening, kTransposed);
  const std::vector<double> between = Diagonalize(directions);
  // Kaldi's gmm_dir_info.pl reads this line. The values are the between-class variances.
  if (kept < dim) {
    Log("Sum of selected singular values is {:.6g} out of {:.6g}",
        std::accumulate(between.begin(), between.begin() + kept, 0.0),
        std::accumulate(between.begin(), between.end(), 0.0));
  }
  DoubleMatrix linear = Product(directions.Rows(0, kept), kPlain, whitening, kPlain);
  for (int r = 0; r < kept; ++r) {
    const double b = std::max(between[r], 0.0);
    ScaleRow(std::sqrt((options.within_class_factor + b) / (1 + b)), linear.Row(r));
  }
  if (options.max_singular_value > 0) linear = LimitSingularValues(linear, options.max_singular_value);

  Matrix transform(kept, dim + options.remove_offset);
  transform.Cols(0, dim).CopyFrom(linear);
  const std::vector<double> mean = stats.Mean();
  for (int r = 0; r < kept && options.remove_offset; ++r) {
    transform(r, dim) = -std::inner_product(mean.begin(), mean.end(), linear.RowData(r), 0.0);
  }
  return transform;
}

}  // namespace jebena
