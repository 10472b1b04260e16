#include "feat/transforms.h"

#include <cmath>

#include "matrix/frame_map.h"
#include "matrix/linalg.h"

namespace jebena {
namespace {

constexpr int kWidestContext = 1000;

const float* NearestFrame(ConstMatrixView features, int t) {
  return features.RowData(std::clamp(t, 0, features.rows() - 1));
}

std::vector<float> ConvolveWithSlope(const std::vector<float>& filter, int window) {
  // The sum of j^2 for j from -window to window.
  const auto norm = static_cast<float>(window * (window + 1.0) * (2 * window + 1) / 3);
  std::vector<float> result(filter.size() + size_t{2} * window);
  for (int j = -window; j <= window; ++j) {
    for (size_t k = 0; k < filter.size(); ++k)
      result[k + j + window] += static_cast<float>(j) * filter[k] / norm;
  }
  return result;
}

}  // namespace

Matrix AddDeltas(ConstMatrixView features, int order, int window) {
  if (order < 0 || window < 1 || int64_t{std::max(order, 1)} * window > kWidestContext) {
    Fail("cannot take deltas of order {} over a window of {}", order, window);
  }
  const int dim = features.cols();
  Matrix result(features.rows(), dim * (order + 1));
  std::vector<float> filter = {1};
  for (int level = 0; level <= order; ++level) {
    for (int t = 0; t < features.rows(); ++t) {
      float* target = result.Cols(level * dim, dim).RowData(t);
      for (int tap = 0; tap < filter.size(); ++tap) {
        const float* source = NearestFrame(features, t + tap - level * window);
        const float weight = filter[tap];
        for (int d = 0; d < dim; ++d) target[d] += weight * source[d];
      }
    }
    filter = ConvolveWithSlope(filter, window);
  }
  return result;
}

Matrix SpliceFrames(ConstMatrixView features, int left, int right) {
  if (std::min(left, right) < 0 || std::max(left, right) > kWidestContext) {
    Fail("a context must be from 0 to {} frames", kWidestContext);
  }
  Matrix result(features.rows(), features.cols() * (left + 1 + right));
  for (int t = 0; t < features.rows(); ++t) {
    float* target = result.RowData(t);
    for (int offset = -left; offset <= right; ++offset) {
      target = std::copy_n(NearestFrame(features, t + offset), features.cols(), target);
    }
  }
  return result;
}

Matrix PasteFrames(const std::vector<Matrix>& parts, int tolerance) {
  int shortest = INT32_MAX, longest = 0, cols = 0;
  for (const Matrix& part : parts)
    shortest = std::min(shortest, part.rows()), longest = std::max(longest, part.rows()), cols += part.cols();
  if (shortest == 0 || longest - shortest > tolerance) return {};
  Matrix result(shortest, cols);
  for (int col = 0; const Matrix& part : parts) {
    result.Cols(col, part.cols()).CopyFrom(part.Rows(0, shortest));
    col += part.cols();
  }
  return result;
}

Matrix TransformFrames(ConstMatrixView features, ConstMatrixView transform) {
  const int dim = features.cols();
  if (transform.empty() || (transform.cols() != dim && transform.cols() != dim + 1)) {
    Fail("a transform of {} x {} does not fit features of dimension {}", transform.rows(), transform.cols(),
         dim);
  }
  Matrix result(features.rows(), transform.rows());
  FrameMap(transform.Cols(0, dim)).Apply(features, result);
  for (int t = 0; t < result.rows() && transform.cols() > dim; ++t) {
    for (int d = 0; d < result.cols(); ++d) result(t, d) += transform(d, dim);
  }
  return result;
}

Matrix ComposeTransforms(ConstMatrixView second, ConstMatrixView first, bool first_is_affine) {
  const int dim = first.rows();
  if (first.empty() || second.empty() || (second.cols() != dim && second.cols() != dim + 1)) {
    Fail("a transform of {} x {} cannot follow one of {} x {}", second.rows(), second.cols(), dim,
         first.cols());
  }
  const bool has_offset = second.cols() > dim;
  Matrix result(second.rows(), first.cols() + (has_offset && !first_is_affine));
  if (has_offset) result.Cols(result.cols() - 1, 1).CopyFrom(second.Cols(dim, 1));
  Gemm(1, second.Cols(0, dim), kPlain, first, kPlain, 1, result.Cols(0, first.cols()));
  return result;
}

double LogVolumeChange(ConstMatrixView transform, int input_dim) {
  const DoubleMatrix linear(transform.Cols(0, input_dim));
  DoubleMatrix gram = Product(linear, kPlain, linear, kTransposed);
  // The determinant is the product of the pivots, and a Gram matrix needs no exchange of rows.
  double log_determinant = 0;
  for (int i = 0; i < gram.rows(); ++i) {
    if (!(gram(i, i) > 0)) return -INFINITY;
    log_determinant += std::log(gram(i, i));
    for (int r = i + 1; r < gram.rows(); ++r) {
      const double factor = gram(r, i) / gram(i, i);
      for (int c = i; c < gram.cols(); ++c) gram(r, c) -= factor * gram(i, c);
    }
  }
  return log_determinant / 2;
}

}  // namespace jebena
