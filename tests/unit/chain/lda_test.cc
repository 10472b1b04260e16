#include "gmm/lda.h"

#include "matrix/linalg.h"
#include "support/support.h"

namespace jebena {
namespace {

class InputLda : public testing::Test {
 protected:
  // Three classes, apart in two of four correlated dimensions.
  InputLda() {
    Random random(1, "lda");
    features_ = GaussianMatrix(600, 4, random);
    for (int r = 0; r < 600; ++r) {
      classes_.push_back({{r % 3, 1}});
      features_(r, r % 3 == 0) += 3 * (r % 3 != 1);
      features_(r, 3) += features_(r, 0) + 10;
    }
  }

  LdaStats StatsOf(const Matrix& features) const {
    LdaStats stats(4, features.cols());
    stats.Accumulate(features, classes_);
    return stats;
  }

  LdaStats Transformed(const FeatureTransformOptions& options) const {
    const Matrix transform = EstimateFeatureTransform(StatsOf(features_), options);
    Matrix result(600, transform.rows());
    Gemm(1.0F, features_, kPlain, transform.Cols(0, 4), kTransposed, 0.0F, result);
    for (int i = 0; i < result.values().size(); ++i) result.values()[i] += transform(i % result.cols(), 4);
    return StatsOf(result);
  }

  Matrix features_;
  Posterior classes_;
};

TEST_F(InputLda, WhitensWithinClassesAndCentres) {
  const LdaStats stats = Transformed({.within_class_factor = 1});
  const DoubleMatrix within = stats.WithinClassCovariance(), between = stats.BetweenClassCovariance();
  for (int r = 0; r < 4; ++r) {
    EXPECT_NEAR(stats.Mean()[r], 0, 1e-4);
    EXPECT_EQ(between(r, r) > 0.1, r < 2);
    for (int c = 0; c < 4; ++c) EXPECT_NEAR(within(r, c), r == c, 1e-4);
  }
}

TEST_F(InputLda, FadesDirectionsThatTellNothing) {
  EXPECT_NEAR(Transformed({}).WithinClassCovariance()(3, 3), 0.001, 1e-6);
}

TEST_F(InputLda, CopesWithAConstantDimensionAndRefusesNan) {
  for (int r = 0; r < 600; ++r) features_(r, 2) = 7;
  EXPECT_NEAR(Transformed({.within_class_factor = 1}).WithinClassCovariance()(0, 0), 1, 0.01);
  features_(5, 1) = NAN;
  EXPECT_REFUSED(Transformed({}), "not finite");
}

TEST_F(InputLda, StatisticsRoundTripAndAdd) {
  const LdaStats stats = StatsOf(features_);
  for (const bool binary : {true, false}) {
    auto twice = Decoded<LdaStats>(Encoded(stats, binary), binary);
    twice.Add(stats);
    EXPECT_EQ(twice.count(), 1200);
    EXPECT_LT(MaxDifference(Matrix(twice.WithinClassCovariance()), Matrix(stats.WithinClassCovariance())),
              1e-4);
  }
  ExpectSurvivesDamage(stats);
}

}  // namespace
}  // namespace jebena
