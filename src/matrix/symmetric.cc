#include "matrix/symmetric.h"

#include <cblas.h>

#include <cmath>

#include "base/text.h"
#include "matrix/linalg.h"

// LAPACK's upper triangle is our lower one. The last argument is the length of the string.
extern "C" {
void dpotrf_(const char* triangle, const int* order, double* matrix, const int* stride, int* status, size_t);
void dpotri_(const char* triangle, const int* order, double* matrix, const int* stride, int* status, size_t);
}

namespace jebena {
namespace {

// So that PackedSize does not overflow.
constexpr int kLargestOrder = 46'000;

void MirrorLowerTriangle(DoubleMatrixView matrix) {
  for (int r = 0; r < matrix.rows(); ++r) {
    for (int c = 0; c < r; ++c) matrix(c, r) = matrix(r, c);
  }
}

std::vector<double> ReadPackedValues(Reader& in) {
  std::vector<double> values;
  if (!in.binary()) {
    for (in.Expect("["); !in.Accept("]");) values.push_back(Parse<double>(in.Token()));
    return values;
  }
  const std::string kind = in.Token();
  if (kind != "FP" && kind != "DP") Fail("expected a symmetric matrix, found {}", Excerpt(kind));
  const int order = in.Count();
  if (order > kLargestOrder) Fail("the header claims a matrix of order {}; the data is damaged", order);
  if (kind == "DP") return in.RawArray<double>(PackedSize(order));
  const std::vector<float> floats = in.RawArray<float>(PackedSize(order));
  return {floats.begin(), floats.end()};
}

}  // namespace

void PackSymmetric(ConstDoubleMatrixView matrix, std::span<double> packed) {
  JEBENA_CHECK(matrix.rows() == matrix.cols() && packed.size() == PackedSize(matrix.rows()));
  for (int r = 0; r < matrix.rows(); ++r) std::copy_n(matrix.RowData(r), r + 1, &packed[PackedSize(r)]);
}

void UnpackSymmetric(std::span<const double> packed, DoubleMatrixView matrix) {
  JEBENA_CHECK(matrix.rows() == matrix.cols() && packed.size() == PackedSize(matrix.rows()));
  for (int r = 0; r < matrix.rows(); ++r) std::copy_n(&packed[PackedSize(r)], r + 1, matrix.RowData(r));
  MirrorLowerTriangle(matrix);
}

DoubleMatrix ReadSymmetric(Reader& in) {
  const std::vector<double> packed = ReadPackedValues(in);
  const int order = static_cast<int>(std::sqrt(2.0 * static_cast<double>(packed.size())));
  if (order > kLargestOrder || PackedSize(order) != packed.size()) {
    Fail("{} values are not the triangle of a symmetric matrix", packed.size());
  }
  DoubleMatrix matrix(order, order);
  UnpackSymmetric(packed, matrix);
  return matrix;
}

template <class Stored>
void WriteSymmetric(Writer& out, ConstDoubleMatrixView matrix) {
  if (out.binary()) {
    out.Token(std::is_same_v<Stored, float> ? "FP" : "DP").Int(matrix.rows());
  } else {
    out.Bytes(matrix.empty() ? "[ " : "[");
  }
  for (int r = 0; r < matrix.rows(); ++r) {
    const std::vector<Stored> row(matrix.RowData(r), matrix.RowData(r) + r + 1);
    if (out.binary()) {
      out.RawArray(row.data(), row.size());
      continue;
    }
    out.Newline();
    for (const Stored value : row) out.Double(value);
  }
  if (!out.binary()) out.Bytes("]\n");
}

template void WriteSymmetric<float>(Writer&, ConstDoubleMatrixView);
template void WriteSymmetric<double>(Writer&, ConstDoubleMatrixView);

void AddGram(ConstDoubleMatrixView rows, DoubleMatrixView sum) {
  JEBENA_CHECK(sum.rows() == rows.cols() && sum.cols() == rows.cols());
  if (rows.empty()) return;
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, sum.rows(), rows.rows(), 1, rows.data(), rows.stride(),
              1, sum.data(), sum.stride());
  MirrorLowerTriangle(sum);
}

void MultiplySymmetric(ConstDoubleMatrixView matrix, std::span<const double> x, std::span<double> y) {
  JEBENA_CHECK(matrix.rows() == matrix.cols() && x.size() == matrix.rows() && y.size() == x.size());
  cblas_dsymv(CblasRowMajor, CblasLower, matrix.rows(), 1, matrix.data(), matrix.stride(), x.data(), 1, 0,
              y.data(), 1);
}

std::optional<double> FactorCholesky(DoubleMatrixView matrix) {
  const int order = matrix.rows(), stride = matrix.stride();
  JEBENA_CHECK(order > 0 && matrix.cols() == order);
  int status = 0;
  dpotrf_("U", &order, matrix.data(), &stride, &status, 1);
  double log_determinant = 0;
  for (int r = 0; r < order; ++r) {
    log_determinant += 2 * std::log(matrix(r, r));
    std::fill(matrix.RowData(r) + r + 1, matrix.RowData(r) + order, 0);
  }
  if (status != 0 || !std::isfinite(log_determinant)) return std::nullopt;
  return log_determinant;
}

std::optional<double> InvertPositive(DoubleMatrixView matrix) {
  const std::optional<double> log_determinant = FactorCholesky(matrix);
  if (!log_determinant) return std::nullopt;
  const int order = matrix.rows(), stride = matrix.stride();
  int status = 0;
  dpotri_("U", &order, matrix.data(), &stride, &status, 1);
  JEBENA_CHECK(status == 0);
  MirrorLowerTriangle(matrix);
  return log_determinant;
}

EigenDecomposition::EigenDecomposition(DoubleMatrix matrix)
    : vectors(std::move(matrix)), values(vectors.rows()) {
  if (!SymmetricEigenSolver(vectors.rows()).Solve(vectors, values)) {
    Fail("cannot find the eigenvalues of a matrix with values that are huge or not finite");
  }
}

DoubleMatrix EigenDecomposition::ScaledVectors(double power, double floor) const {
  DoubleMatrix scaled = vectors;
  for (int r = 0; r < scaled.rows(); ++r) {
    const double scale = std::pow(std::max(values[r], floor), power);
    for (double& x : scaled.Row(r)) x *= scale;
  }
  return scaled;
}

}  // namespace jebena
