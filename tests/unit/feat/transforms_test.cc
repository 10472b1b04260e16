#include "feat/transforms.h"
#include "feat/cmvn.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Transforms, DeltasOfAParabolaAreItsDerivatives) {
  Matrix parabola(12, 1);
  for (int t = 0; t < 12; ++t) parabola(t, 0) = static_cast<float>(t * t);
  const Matrix deltas = AddDeltas(parabola, 2, 2);
  EXPECT_LT(MaxDifference(deltas.Rows(5, 2), Matrix(2, 3, {25, 10, 2, 36, 12, 2})), 1e-4);
  EXPECT_NEAR(deltas(0, 1), (1 * 1 + 2 * 4) / 10.0, 1e-6);
}

TEST(Transforms, SplicingRepeatsTheEnds) {
  EXPECT_EQ(SpliceFrames(Matrix(2, 1, {1, 2}), 2, 1), Matrix(2, 4, {1, 1, 1, 2, 1, 1, 2, 2}));
}

TEST(Transforms, AnExtraColumnIsAnOffset) {
  const Matrix frame(1, 2, {1, 2}), affine(2, 3, {0, 2, 10, 3, 1, 20});
  EXPECT_EQ(TransformFrames(frame, affine), Matrix(1, 2, {14, 25}));
  EXPECT_EQ(TransformFrames(frame, affine.Cols(0, 2)), Matrix(1, 2, {4, 5}));
  EXPECT_NEAR(LogVolumeChange(affine, 2), std::log(6), 1e-9);
  EXPECT_REFUSED(TransformFrames(frame, Matrix(2, 4)), "does not fit");
}

TEST(Cmvn, NormalisesAndReverses) {
  const Matrix original(3, 2, {1, 5, 3, 5, 100, 5});
  DoubleMatrix stats;
  AccumulateCmvn(original, std::vector<float>{2, 2, 0}, stats);
  EXPECT_EQ(stats, DoubleMatrix(2, 3, {8, 20, 4, 20, 100, 0}));

  CmvnOptions options;
  options.variances = true;
  options.skipped_dims = "1";
  Matrix features = original;
  ApplyCmvn(options, stats, features);
  EXPECT_EQ(features, Matrix(3, 2, {-1, 5, 1, 5, 98, 5}));
  options.reverse = true;
  ApplyCmvn(options, stats, features);
  EXPECT_EQ(features, original);

  EXPECT_REFUSED(ApplyCmvn({}, stats, features.Cols(0, 1)), "need 2 x 2");
  EXPECT_REFUSED(AccumulateCmvn(Matrix(1, 2, {NAN, 0}), {}, stats), "not finite");
}

}  // namespace
}  // namespace jebena
