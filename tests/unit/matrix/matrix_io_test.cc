#include "matrix/matrix_io.h"
#include "matrix/compressed_matrix.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(MatrixIo, ReadsLooseTextAndEitherPrecision) {
  const Matrix matrix(2, 2, {1, 2, 3, -4.5});
  EXPECT_EQ(Encoded(matrix, false), " [\n  1 2 \n  3 -4.5 ]\n");
  EXPECT_EQ(Decoded<Matrix>("[1 2; 3 -4.5]", false), matrix);
  EXPECT_EQ(Decoded<Matrix>(" [\r\n1\t2\r\n\r\n3 -45e-1 ]", false), matrix);
  EXPECT_EQ(Decoded<Matrix>(Encoded(DoubleMatrix(matrix), true), true), matrix);
  for (const bool binary : {true, false})
    EXPECT_EQ(Decoded<Matrix>(Encoded(Matrix(), binary), binary), Matrix());
  EXPECT_REFUSED(Decoded<Matrix>("[ 1 2 \n 3 ]", false), "row 2 has 1 values");
  EXPECT_REFUSED(Decoded<std::vector<float>>("[ 1 \n 3 ]", false), "expected a vector");
}

TEST(MatrixIo, SurvivesDamage) {
  Random random(1, "matrix");
  const Matrix matrix = GaussianMatrix(9, 2, random);
  ExpectSurvivesDamage(matrix);
  ExpectSurvivesDamage(std::vector<double>{1, 2, 3});
  for (const int method : {2, 3, 5})
    ExpectSurvivesDamage(CompressedMatrix(matrix, CompressionFromNumber(method)));
}

TEST(CompressedMatrix, LosesNoMoreThanItsStep) {
  Random random(1, "compress");
  for (const int rows : {1, 2, 4, 5, 9, 200}) {
    const Matrix matrix = GaussianMatrix(rows, 5, random);
    const double range = std::ranges::max(matrix.values()) - std::ranges::min(matrix.values());
    const auto loss = [&](Compression method) {
      return MaxDifference(Decoded<Matrix>(Encoded(CompressedMatrix(matrix, method), true), true), matrix);
    };
    EXPECT_LE(loss(Compression::kSpeechFeature), range / 125);
    EXPECT_LE(loss(Compression::kOneByte), range / 505);
    EXPECT_LE(loss(Compression::kTwoByte), range / 120000);
  }
}

TEST(CompressedMatrix, KeepsIntegersAndConstants) {
  const Matrix integers(1, 3, {0, 7, 255}), constant(10, 1, std::vector<float>(10, -3));
  EXPECT_EQ(CompressedMatrix(integers, Compression::kOneByteUnsignedInteger).Decompress(), integers);
  EXPECT_EQ(CompressedMatrix(integers, Compression::kTwoByteSignedInteger).Decompress(), integers);
  EXPECT_EQ(CompressedMatrix(constant).Decompress(), constant);
  EXPECT_REFUSED(CompressedMatrix(Matrix(1, 1, {NAN})), "cannot compress");
}

TEST(CompressedMatrix, PaddedRowsLoseNothingMore) {
  Random random(1, "pad");
  for (const int method : {2, 3, 5}) {
    const CompressedMatrix whole(GaussianMatrix(10, 3, random), CompressionFromNumber(method));
    const Matrix plain = whole.Decompress(), padded = whole.PaddedRows(-2, 15).Decompress();
    for (int r = 0; r < 15; ++r)
      EXPECT_EQ(MaxDifference(padded.Rows(r, 1), plain.Rows(std::clamp(r - 2, 0, 9), 1)), 0);
  }
}

}  // namespace
}  // namespace jebena
