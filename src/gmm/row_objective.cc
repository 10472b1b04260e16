#include "gmm/row_objective.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "matrix/linalg.h"
#include "matrix/symmetric.h"

namespace jebena {
namespace {

using Vector = std::vector<double>;

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddMultiple(double scale, std::span<const double> from, std::span<double> to) {
  for (size_t i = 0; i < from.size(); ++i) to[i] += scale * from[i];
}

// v M, for as many of M's rows as v has elements.
Vector Times(std::span<const double> v, const DoubleMatrix& matrix) {
  Vector result(matrix.cols());
  for (int r = 0; r < v.size(); ++r) AddMultiple(v[r], matrix.Row(r), result);
  return result;
}

// Inverts the part of a symmetric matrix that lies in the rows and columns `kept`, and zeroes the rest. False
// unless that part is positive definite by more than the rounding of single-precision sums.
bool InvertPart(const std::vector<int>& kept, DoubleMatrix& matrix) {
  const auto size = static_cast<int>(kept.size());
  DoubleMatrix part(size, size), inverse(matrix.rows(), matrix.cols());
  for (int r = 0; r < size; ++r) {
    for (int c = 0; c < size; ++c) part(r, c) = matrix(kept[r], kept[c]);
  }
  if (size > 0 && !InvertPositive(part)) return false;
  for (int r = 0; r < size; ++r) {
    // The product is 1 / (the share of this dimension's variance that the others do not explain).
    if (part(r, r) * matrix(kept[r], kept[r]) > 1e6) return false;
    for (int c = 0; c < size; ++c) inverse(kept[r], kept[c]) = part(r, c);
  }
  matrix = std::move(inverse);
  return true;
}

// The best row, given its cofactors c and the inverse of its G.
Vector BestRow(const Vector& c, std::span<const double> k, const DoubleMatrix& inverse, double count) {
  const Vector direction = Times(c, inverse);
  const double square = Dot(c, direction), cross = Dot(k, direction);
  // Of the two roots, the one nearer to zero has the larger determinant and the smaller quadratic term.
  const double root = std::sqrt(cross * cross + 4 * square * count);
  const double alpha = 2 * count / (cross >= 0 ? cross + root : cross - root);
  Vector row = Times(k, inverse);
  AddMultiple(alpha, direction, row);
  return row;
}

// Follows the change of row i of A in its inverse (Sherman and Morrison). Returns the determinant's ratio.
double UpdateInverse(int i, std::span<const double> row, DoubleMatrix& inverse) {
  Vector change = Times(row.first(inverse.rows()), inverse);
  const double ratio = change[i];
  change[i] -= 1;
  for (int r = 0; r < inverse.rows(); ++r) AddMultiple(-inverse(r, i) / ratio, change, inverse.Row(r));
  return ratio;
}

}  // namespace

DoubleMatrix IdentityTransform(int rows, int cols) {
  DoubleMatrix identity(rows, cols);
  for (int i = 0; i < rows; ++i) identity(i, i) = 1;
  return identity;
}

RowObjective::RowObjective(int rows, int cols) : linear(rows, cols), quadratic(rows, PackedSize(cols)) {}

// One GEMM for all i: the weights times the products of each pair of dimensions. A block's products fit the
// cache, and its sum is short enough for single precision.
void RowObjective::AddQuadratic(ConstMatrixView vectors, ConstMatrixView weights) {
  constexpr int kBlock = 128;
  const int order = linear.cols();
  JEBENA_CHECK(vectors.cols() == order && weights.cols() == linear.rows() &&
               weights.rows() == vectors.rows());
  Matrix dimensions(order, kBlock), products(quadratic.cols(), kBlock),
      sum(quadratic.rows(), quadratic.cols());
  for (int first = 0; first < vectors.rows(); first += kBlock) {
    const int size = std::min(kBlock, vectors.rows() - first);
    for (int r = 0; r < size; ++r) {
      for (int d = 0; d < order; ++d) dimensions(d, r) = vectors(first + r, d);
    }
    float* product = products.data();
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j <= i; ++j, product += kBlock) {
        std::transform(&dimensions(i, 0), &dimensions(i, size), &dimensions(j, 0), product,
                       std::multiplies());
      }
    }
    Gemm(1, weights.Rows(first, size), kTransposed, products.Cols(0, size), kTransposed, 0, sum);
    std::ranges::transform(quadratic.values(), sum.values(), quadratic.data(), std::plus());
  }
}

DoubleMatrix RowObjective::Quadratic(int i) const {
  DoubleMatrix matrix(linear.cols(), linear.cols());
  UnpackSymmetric(quadratic.Row(i), matrix);
  return matrix;
}

double RowObjective::Value(const DoubleMatrix& transform, double log_determinant) const {
  double value = count * log_determinant;
  for (int i = 0; i < linear.rows(); ++i) {
    const std::span<const double> row = transform.Row(i);
    value += Dot(row, linear.Row(i)) - Dot(row, Times(row, Quadratic(i))) / 2;
  }
  return value;
}

std::optional<RowOptimum> Maximize(const RowObjective& objective, FreePart part, int sweeps) {
  const int rows = objective.linear.rows(), cols = objective.linear.cols();
  if (!(objective.count > 0)) return std::nullopt;
  const DoubleMatrix identity = IdentityTransform(rows, cols);
  RowOptimum best{identity};

  std::vector<DoubleMatrix> inverses;
  for (int i = 0; i < rows; ++i) {
    std::vector<int> free;
    for (int c = 0; c < cols; ++c) {
      if (part == FreePart::kAll || c == rows || (part == FreePart::kDiagonal && c == i)) free.push_back(c);
    }
    DoubleMatrix& g = inverses.emplace_back(objective.Quadratic(i));
    if (part == FreePart::kNone && cols > rows) {
      best.transform(i, rows) = (objective.linear(i, rows) - g(i, rows)) / g(rows, rows);
    }
    if (!InvertPart(free, g)) return std::nullopt;
  }

  DoubleMatrix inverse = IdentityTransform(rows, rows);
  Vector cofactors(rows);
  for (int sweep = 0; sweep < sweeps && part != FreePart::kNone; ++sweep) {
    for (int i = 0; i < rows; ++i) {
      for (int r = 0; r < rows; ++r) cofactors[r] = inverse(r, i);
      const Vector row = BestRow(cofactors, objective.linear.Row(i), inverses[i], objective.count);
      std::ranges::copy(row, best.transform.RowData(i));
      best.log_determinant += std::log(std::abs(UpdateInverse(i, row, inverse)));
    }
  }
  best.gain = objective.Value(best.transform, best.log_determinant) - objective.Value(identity, 0);
  if (!std::isfinite(best.gain)) return std::nullopt;
  return best;
}

}  // namespace jebena
