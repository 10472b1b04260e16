#include <numbers>

#include "ivector/dense.h"
#include "ivector/extractor_update.h"
#include "ivector/online_cmvn.h"
#include "ivector/ubm.h"
#include "matrix/symmetric.h"
#include "support/support.h"

namespace jebena {
namespace {

DiagGmm TwoGaussians() { return DiagGmm({{0.25, {-3, 0, 1}, {1, 2, 0.5}}, {0.75, {3, 1, 0}, {0.5, 1, 1}}}); }

// Each utterance moves all its frames along one direction, by an amount of its own.
ExtractorStats StatsOfShiftedUtterances(const IvectorExtractor& extractor, int utterances, int threads) {
  const std::vector<Gaussian> gaussians = TwoGaussians().Components();
  ExtractorAccumulator accumulator(extractor, threads);
  for (int u = 0; u < utterances; ++u) {
    Random random(u, "utterance");
    const float shift = random.Gaussian();
    Matrix frames = GaussianMatrix(30, 3, random);
    Posterior posteriors;
    for (int t = 0; t < frames.rows(); ++t) {
      for (int d = 0; d < 3; ++d) frames(t, d) += static_cast<float>(gaussians[t % 2].mean[d]);
      frames(t, 1) += 2 * shift;
      posteriors.push_back({{t % 2, 1}});
    }
    accumulator.Add(frames, posteriors);
  }
  return std::move(accumulator).Finish();
}

IvectorExtractor FirstExtractor() { return IvectorExtractor::From(FullGmm::From(TwoGaussians()), 3, 0); }

TEST(IvectorExtractor, TrainingFindsWhatVariesBetweenUtterances) {
  IvectorExtractor extractor = FirstExtractor();
  double last = -INFINITY;
  for (int iteration = 0; iteration < 6; ++iteration) {
    const ExtractorStats stats = StatsOfShiftedUtterances(extractor, 300, 1);
    EXPECT_GT(stats.objective, last);
    last = stats.objective;
    UpdateExtractor(stats, {}, extractor);
  }
  EXPECT_TRUE(Encoded(StatsOfShiftedUtterances(extractor, 300, 1), true) ==
              Encoded(StatsOfShiftedUtterances(extractor, 300, 3), true));
  for (int g = 0; g < 2; ++g) {
    const DoubleMatrix& projection = extractor.projections[g];
    EXPECT_NEAR(projection(0, 0) * extractor.prior_offset, g == 0 ? -3 : 3, 0.1);
    EXPECT_NEAR(std::abs(projection(1, 1)), 2, 0.2);
    EXPECT_NEAR(projection(0, 1), 0, 0.1);
    for (int d = 0; d < 3; ++d) EXPECT_NEAR(extractor.precisions[g](d, d), 1, 0.1);
  }
}

// With w integrated out, a lone frame follows N(p M e_0, P^-1 + M M').
TEST(IvectorExtractor, TheObjectiveIsTheMarginalLikelihood) {
  const IvectorExtractor extractor = FirstExtractor();
  const Matrix frame(1, 3, {2, -1, 0.5});
  ExtractorAccumulator accumulator(extractor, 1);
  accumulator.Add(frame, {{{1, 1}}});

  const DoubleMatrix& projection = extractor.projections[1];
  DoubleMatrix matrix = Product(projection, kPlain, projection, kTransposed);
  std::vector<double> offset(3), scaled(3);
  for (int d = 0; d < 3; ++d) {
    matrix(d, d) += 1 / extractor.precisions[1](d, d);
    offset[d] = frame(0, d) - extractor.prior_offset * projection(d, 0);
  }
  const double log_determinant = InvertPositive(matrix).value();
  MultiplySymmetric(matrix, offset, scaled);
  EXPECT_NEAR(std::move(accumulator).Finish().objective,
              std::log(0.75) -
                  (3 * std::log(2 * std::numbers::pi) + log_determinant + InnerProduct(offset, scaled)) / 2,
              1e-8);
}

TEST(IvectorExtractor, RefusesWhatDoesNotFit) {
  IvectorExtractor extractor = FirstExtractor();
  EXPECT_REFUSED(ExtractorAccumulator(extractor, 1).Add(Matrix(1, 3), {{{2, 1}}}), "another UBM");
  EXPECT_REFUSED(UpdateExtractor(StatsOfShiftedUtterances(extractor, 2, 1), {}, extractor),
                 "--gaussian-min-count");
  const auto wider = ExtractorStats::For(IvectorExtractor::From(FullGmm::From(TwoGaussians()), 4, 0));
  EXPECT_REFUSED(UpdateExtractor(wider, {}, extractor), "shape of the model");
  EXPECT_REFUSED(ExtractorStats::For(extractor).Add(wider), "differ in shape");
}

TEST(IvectorFiles, ComeBackAsTheyWereAndSurviveDamage) {
  const auto check = []<class T>(const T& value) {
    const std::string bytes = Encoded(value, true), text = Encoded(value, false);
    EXPECT_TRUE(Encoded(Decoded<T>(bytes, true), true) == bytes);
    EXPECT_EQ(Encoded(Decoded<T>(text, false), false), text);
    ExpectSurvivesDamage(value);
  };
  check(FullGmm::From(TwoGaussians()));
  check(FirstExtractor());
  check(StatsOfShiftedUtterances(FirstExtractor(), 2, 1));
  check(GaussianSelection{{{1, 0}, {}, {7}}});
}

TEST(UbmScorer, PosteriorsFollowTheDensities) {
  const UbmScorer ubm(DiagGmm({{0.5, {0}, {1}}, {0.5, {1}, {1}}, {0, {0}, {1}}}));
  const Matrix frames(2, 1, {0, 9});
  Posterior posteriors;
  const auto least = [](int) { return 0.01F; };
  ubm.Posteriors(frames, 3, least, posteriors);
  using testing::FloatNear, testing::Pair;
  EXPECT_THAT(posteriors[0],
              testing::ElementsAre(Pair(0, FloatNear(0.62246, 1e-5)), Pair(1, FloatNear(0.37754, 1e-5))));
  EXPECT_THAT(posteriors[1], testing::ElementsAre(Pair(1, 1)));
  GaussianSelection selection;
  const GaussianSelection foreign{{{0}, {3}}};
  EXPECT_REFUSED(ubm.Select(frames, 1, &foreign, selection), "Gaussian 3 was selected");
}

TEST(OnlineCmvn, TheSpeakerAndThenTheCorpusFillTheWindow) {
  const OnlineCmvn cmvn({.window = 3, .speaker_frames = 1, .global_frames = 1, .skipped_dims = ""},
                        DoubleMatrix(2, 2, {1000, 100, 0, 0}));
  OnlineCmvn::Past speaker;
  EXPECT_EQ(cmvn.Normalize(Matrix(4, 1, {2, 6, 4, 2}), speaker), Matrix(4, 1, {-4, 0, 0, -2}));
  speaker.EndUtterance();
  // The frame itself, the speaker's mean of 3.5, and the corpus's of 10.
  EXPECT_EQ(cmvn.Normalize(Matrix(1, 1, {1.5}), speaker), Matrix(1, 1, {-3.5}));
  EXPECT_REFUSED(cmvn.Normalize(Matrix(1, 2), speaker), "dimension 2");
}

}  // namespace
}  // namespace jebena
