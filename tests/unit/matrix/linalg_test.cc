#include "matrix/linalg.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Gemm, MatchesThePlainSumOnStridedViews) {
  Random random(1, "gemm");
  const Matrix a = GaussianMatrix(9, 9, random), b = GaussianMatrix(9, 9, random);
  constexpr int kRows = 4, kCols = 7, kDepth = 5;
  for (const Transpose op_a : {kPlain, kTransposed}) {
    for (const Transpose op_b : {kPlain, kTransposed}) {
      Matrix c = GaussianMatrix(kRows, 9, random), expected = c;
      for (int i = 0; i < kRows * kCols; ++i) {
        const int row = i / kCols, col = i % kCols;
        double sum = 0;
        for (int k = 0; k < kDepth; ++k)
          sum += (op_a ? a(k, row) : a(row, k)) * (op_b ? b(col, k) : b(k, col));
        expected(row, col) = static_cast<float>(2 * sum - c(row, col));
      }
      Gemm(2, op_a ? a.Rows(0, kDepth).Cols(0, kRows) : a.Rows(0, kRows).Cols(0, kDepth), op_a,
           op_b ? b.Rows(0, kCols).Cols(0, kDepth) : b.Rows(0, kDepth).Cols(0, kCols), op_b, -1,
           c.Cols(0, kCols));
      EXPECT_LT(MaxDifference(c, expected), 1e-5);
    }
  }
}

TEST(SymmetricEigenSolver, GivesEigenvectorsAsRowsLargestFirst) {
  Random random(1, "eigen");
  const DoubleMatrix x(GaussianMatrix(6, 10, random)), gram = Product(x, kPlain, x, kTransposed);
  DoubleMatrix vectors = gram;
  std::vector<double> values(6);
  SymmetricEigenSolver solver(8);
  ASSERT_TRUE(solver.Solve(vectors, values));
  EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
  const DoubleMatrix diagonal = Product(Product(vectors, kPlain, gram, kPlain), kPlain, vectors, kTransposed);
  for (int r = 0; r < 6; ++r) {
    for (int c = 0; c < 6; ++c) EXPECT_NEAR(diagonal(r, c), r == c ? values[r] : 0, 1e-10);
  }
  vectors(0, 0) = NAN;
  EXPECT_FALSE(solver.Solve(vectors, values));
}

}  // namespace
}  // namespace jebena
