// Symmetric matrices. They are held in full, and packed where there are many: the lower triangle, row by row.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/encoding.h"
#include "matrix/matrix.h"

namespace jebena {

constexpr int PackedSize(int order) { return order * (order + 1) / 2; }
void PackSymmetric(ConstDoubleMatrixView matrix, std::span<double> packed);
void UnpackSymmetric(std::span<const double> packed, DoubleMatrixView matrix);

// Kaldi's packed matrices, of either precision.
DoubleMatrix ReadSymmetric(Reader& in);
template <class Stored = double>
void WriteSymmetric(Writer& out, ConstDoubleMatrixView matrix);

// sum += rows' rows.
void AddGram(ConstDoubleMatrixView rows, DoubleMatrixView sum);
// y = matrix x.
void MultiplySymmetric(ConstDoubleMatrixView matrix, std::span<const double> x, std::span<double> y);

// These return the log of the determinant, or nothing if the matrix is not positive definite.
// Leaves the lower triangular L of matrix = L L'.
[[nodiscard]] std::optional<double> FactorCholesky(DoubleMatrixView matrix);
[[nodiscard]] std::optional<double> InvertPositive(DoubleMatrixView matrix);

// matrix = vectors' diag(values) vectors, with the largest value first.
struct EigenDecomposition {
  // Throws if a value is not finite.
  explicit EigenDecomposition(DoubleMatrix matrix);

  // diag(values)^power vectors, with the values floored. Power -1/2 whitens.
  DoubleMatrix ScaledVectors(double power, double floor) const;

  DoubleMatrix vectors;
  std::vector<double> values;
};

}  // namespace jebena
