#include "feat/cmvn.h"

#include <cmath>

#include "base/text.h"

namespace jebena {

void AccumulateCmvn(ConstMatrixView features, std::span<const float> weights, DoubleMatrix& stats) {
  const int dim = features.cols();
  if (features.empty()) Fail("there are no frames");
  if (stats.empty()) stats = DoubleMatrix(2, dim + 1);
  if (stats.cols() != dim + 1)
    Fail("these features have dimension {}, earlier ones {}", dim, stats.cols() - 1);
  if (!weights.empty() && weights.size() != features.rows()) {
    Fail("there are {} weights for {} frames", weights.size(), features.rows());
  }
  double *sums = stats.RowData(0), *squares = stats.RowData(1);
  for (int t = 0; t < features.rows(); ++t) {
    const double weight = weights.empty() ? 1 : weights[t];
    const float* frame = features.RowData(t);
    for (int d = 0; d < dim; ++d) {
      sums[d] += weight * frame[d];
      squares[d] += weight * frame[d] * frame[d];
    }
    sums[dim] += weight;
  }
  if (!std::ranges::all_of(stats.values(), [](double x) { return std::isfinite(x); })) {
    Fail("a feature is not finite");
  }
}

void CmvnOptions::Register(Options& options) {
  options.Add("norm-means", &means, "Subtract the means");
  options.Add("norm-vars", &variances, "Also divide by the deviations");
  options.Add("reverse", &reverse, "Undo the normalisation instead");
  options.Add("skip-dims", &skipped_dims, "Dimensions to leave as they are, such as 13:14");
}

void ApplyCmvn(const CmvnOptions& options, const DoubleMatrix& stats, MatrixView features) {
  constexpr double kLeastVariance = 1e-20;
  const int dim = features.cols();
  if (stats.cols() != dim + 1 || stats.rows() < (options.variances ? 2 : 1) || stats.rows() > 2) {
    Fail("the statistics are {} x {}, but features of dimension {} need 2 x {}; compute them again",
         stats.rows(), stats.cols(), dim, dim + 1);
  }
  const double count = stats(0, dim);
  if (!(count >= 1)) Fail("the statistics come from {} frames, which is too few", count);

  std::vector<float> scales(dim), offsets(dim);
  for (int d = 0; d < dim; ++d) {
    const double mean = stats(0, d) / count;
    const double deviation =
        options.variances ? std::sqrt(std::max(stats(1, d) / count - mean * mean, kLeastVariance)) : 1;
    scales[d] = static_cast<float>(options.reverse ? deviation : 1 / deviation);
    offsets[d] = static_cast<float>(options.reverse ? mean : -mean / deviation);
  }
  for (const int d : ParseIntList(options.skipped_dims)) {
    if (d < 0 || d >= dim) Fail("--skip-dims names {}, but the dimensions are 0 to {}", d, dim - 1);
    scales[d] = 1;
    offsets[d] = 0;
  }
  for (int t = 0; t < features.rows(); ++t) {
    float* frame = features.RowData(t);
    for (int d = 0; d < dim; ++d) frame[d] = frame[d] * scales[d] + offsets[d];
  }
}

void SubtractMean(MatrixView features) {
  DoubleMatrix stats;
  AccumulateCmvn(features, {}, stats);
  ApplyCmvn({}, stats, features);
}

}  // namespace jebena
