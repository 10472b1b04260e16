// BLAS and LAPACK. Each call runs on the caller's thread alone: a threaded BLAS changes its bits with the
// number of threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

enum Transpose : bool { kPlain = false, kTransposed = true };

inline bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
}

// c = alpha op(a) op(b) + beta c. With beta 0, c is not read.
void Gemm(float alpha, ConstMatrixView a, Transpose op_a, ConstMatrixView b, Transpose op_b, float beta,
          MatrixView c);
void Gemm(double alpha, ConstDoubleMatrixView a, Transpose op_a, ConstDoubleMatrixView b, Transpose op_b,
          double beta, DoubleMatrixView c);
DoubleMatrix Product(ConstDoubleMatrixView a, Transpose op_a, ConstDoubleMatrixView b, Transpose op_b);

// Keeps its work space, so that Solve allocates nothing.
class SymmetricEigenSolver {
 public:
  explicit SymmetricEigenSolver(int largest_order);
  // Replaces a symmetric matrix by its eigenvectors, as rows, with the largest eigenvalue first.
  // False if the iteration did not converge, as with a value that is not finite.
  [[nodiscard]] bool Solve(DoubleMatrixView matrix, std::span<double> eigenvalues);

 private:
  std::vector<double> work_;
  std::vector<int> integer_work_;
};

// The OpenBLAS kernel in use, such as "Haswell".
std::string BlasKernelName();

}  // namespace jebena
