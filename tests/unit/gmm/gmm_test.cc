#include <hwy/targets.h>

#include <cmath>
#include <numbers>

#include "gmm/estimate.h"
#include "gmm/frame_block.h"
#include "gmm/mix_up.h"
#include "support/support.h"
#include "unit/hmm/small_models.h"

namespace jebena {
namespace {

// The double-precision twin of the kernel.
double WeightedDensity(const Gaussian& gaussian, std::span<const float> x) {
  double density = gaussian.weight;
  for (size_t d = 0; d < x.size(); ++d) {
    density *= std::exp(-std::pow(x[d] - gaussian.mean[d], 2) / (2 * gaussian.variance[d])) /
               std::sqrt(2 * std::numbers::pi * gaussian.variance[d]);
  }
  return density;
}

std::vector<Gaussian> RandomMixture(int size, int dim, Random& random) {
  std::vector<Gaussian> components(size, {1.0 / size, {}, {}});
  for (Gaussian& gaussian : components) {
    for (int d = 0; d < dim; ++d) {
      gaussian.mean.push_back(2 * random.Gaussian());
      gaussian.variance.push_back(0.5 + random.Uniform());
    }
  }
  return components;
}

GmmModel ModelOf(const std::vector<Gaussian>& mixture) {
  const TransitionModel transitions = MonophoneModel(SmallTopology());
  return {transitions, std::vector(transitions.num_pdfs(), DiagGmm(mixture))};
}

// All frames go to pdf 0.
GmmStats StatsOf(const GmmModel& model, ConstMatrixView frames) {
  GmmStats stats = GmmStats::For(model);
  stats.AddUtterance(model, frames, std::vector(frames.rows(), 1));
  return stats;
}

void ExpectKernelMatchesTwin() {
  Random random(1, "kernel");
  const Matrix frames = GaussianMatrix(21, 7, random);
  FrameBlock block;
  for (const int size : {9, 1, 2, 3, 4, 5}) {
    const std::vector<Gaussian> mixture = RandomMixture(size, frames.cols(), random);
    for (int t = 0; t < frames.rows(); ++t) {
      const int lane = t % FrameBlock::kFrames;
      block.Load(frames, t - lane);
      double sum = 0;
      for (const Gaussian& gaussian : mixture) sum += WeightedDensity(gaussian, frames.Row(t));
      EXPECT_NEAR(block.LogLikelihoods(DiagGmm(mixture))[lane], std::log(sum), 1e-4);
      for (int g = 0; g < size; ++g) {
        EXPECT_NEAR(block.Posteriors(g)[lane], WeightedDensity(mixture[g], frames.Row(t)) / sum, 1e-5);
      }
    }
  }
}

TEST(FrameBlock, MatchesItsTwinAtEverySizeOnEveryInstructionSet) {
  const int64_t supported = hwy::SupportedTargets();
  // Better sets have lower bits, so each round takes away the best.
  for (int64_t targets = supported; targets != 0; targets &= targets - 1) {
    SCOPED_TRACE(hwy::TargetName(targets & -targets));
    hwy::SetSupportedTargetsForTest(targets);
    ExpectKernelMatchesTwin();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(GmmStats, DoNotDependOnTheDivisionOfTheData) {
  Random random(2, "division");
  const GmmModel model = ModelOf(RandomMixture(5, 3, random));
  const Matrix frames = GaussianMatrix(300, 3, random);
  GmmStats sum = StatsOf(model, frames.Rows(101, 199));
  sum.Add(Decoded<GmmStats>(Encoded(StatsOf(model, frames.Rows(0, 101)), true), true));
  EXPECT_TRUE(Encoded(sum, true) == Encoded(StatsOf(model, frames), true));
}

TEST(GmmStats, RefuseWhatDoesNotFit) {
  Random random(3, "misfits");
  GmmModel model = ModelOf(RandomMixture(2, 3, random));
  Matrix frames = GaussianMatrix(5, 3, random);
  GmmStats other = StatsOf(ModelOf(RandomMixture(3, 3, random)), frames);
  EXPECT_REFUSED(other.Add(StatsOf(model, frames)), "different models");
  EXPECT_REFUSED(UpdateModel(other, {}, model), "shape of the model");
  EXPECT_REFUSED(StatsOf(model, frames.Cols(0, 2)), "dimension 2");
  frames(4, 1) = NAN;
  EXPECT_REFUSED(StatsOf(model, frames), "frame 4");
}

TEST(UpdateModel, ClimbsToAPlantedMixture) {
  Random random(4, "planted");
  Matrix frames = GaussianMatrix(2000, 1, random);
  for (int t = 0; t < 500; ++t) frames(t, 0) = 100 + frames(t, 0) / 2;
  for (int t = 500; t < 2000; ++t) frames(t, 0) += 106;
  GmmModel model = ModelOf({{0.5, {102}, {9}}, {0.5, {104}, {9}}});
  double promised = -1e30;
  for (int pass = 0; pass < 25; ++pass) {
    const GmmStats stats = StatsOf(model, frames);
    // The gain of the expectation is a lower bound on that of the likelihood, but for rounding.
    EXPECT_GE(stats.log_likelihood, promised - 5);
    promised = stats.log_likelihood + UpdateModel(stats, {}, model).gmm_gain;
  }
  const Gaussian low = model.pdfs[0].Components()[0];
  EXPECT_NEAR(low.weight, 0.25, 0.01);
  EXPECT_NEAR(low.mean[0], 100, 0.1);
  EXPECT_NEAR(low.variance[0], 0.25, 0.05);
}

TEST(UpdateModel, RemovesRareGaussiansAndFloorsVariances) {
  const Matrix zeros(40, 1);
  GmmModel model = ModelOf({{0.5, {50}, {1}}, {0.5, {1}, {1}}}), frozen = model;
  const GmmStats stats = StatsOf(model, zeros);
  EXPECT_EQ(UpdateModel(stats, {}, model).floored_variances, 1);
  EXPECT_EQ(model.NumGaussians(), model.pdfs.size());
  EXPECT_NEAR(model.pdfs[0].Components()[0].variance[0], 0.001, 1e-9);

  UpdateModel(stats, {.parts = "v", .remove_rare = false, .transitions = {}}, frozen);
  const Gaussian near = frozen.pdfs[0].Components().at(1);
  EXPECT_EQ((std::vector{near.weight, near.mean[0], near.variance[0]}), (std::vector{0.5, 1.0, 1.0}));
}

TEST(MixUp, SharesGaussiansByAPowerOfTheFrames) {
  const std::vector<float> frames = {40000, 10000, 50, 0};
  EXPECT_EQ(MixtureSizes(frames, {.total = 32, .power = 0.5}), (std::vector{20, 10, 1, 1}));
  EXPECT_EQ(MixtureSizes(frames, {.total = 100000, .min_count = 20}), (std::vector{1999, 499, 2, 1}));
}

TEST(MixUp, KeepsTheDensityAndBoostScalesIt) {
  Random random(5, "split");
  GmmModel model = ModelOf(RandomMixture(2, 3, random));
  const Matrix frames = GaussianMatrix(9, 3, random);
  Matrix expected = AllLogLikelihoods(model.pdfs, frames);
  MixUp(std::vector<float>(model.pdfs.size(), 1000), {.total = 55}, model);
  EXPECT_EQ(model.NumGaussians(), 55);
  const std::vector<Gaussian> split = model.pdfs[0].Components();
  EXPECT_NE(split[0].mean, split[2].mean);

  EXPECT_EQ(model.Boost(std::vector{1}, std::numbers::e), 2);
  for (int t = 0; t < frames.rows(); ++t) {
    for (const int pdf : {0, 1}) expected(t, pdf) += 1;
  }
  EXPECT_LT(MaxDifference(AllLogLikelihoods(model.pdfs, frames), expected), 0.02);
}

TEST(GmmFiles, SurviveDamage) {
  Random random(6, "files");
  const GmmModel model = ModelOf(RandomMixture(2, 2, random));
  ExpectSurvivesDamage(model);
  ExpectSurvivesDamage(StatsOf(model, GaussianMatrix(3, 2, random)));
}

}  // namespace
}  // namespace jebena
