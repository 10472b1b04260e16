#include <cmath>
#include <numbers>

#include "hmm/tree_builder.h"
#include "small_models.h"
#include "support/support.h"

namespace jebena {
namespace {

// Phone 1 is context-independent. Phones 3 and 4 sound alike. Class 0 of phone 2 is higher after either of
// them.
TreeStats PlantedStats(int first_utterance, int end_utterance) {
  const ContextDependency tree = MonophoneTree(SmallTopology());
  const TransitionModel model(tree, SmallTopology());
  TreeStats stats;
  for (int utterance = first_utterance; utterance < end_utterance; ++utterance) {
    Random random = Random(0, "planted").For(utterance);
    std::vector<int> phones(30);
    for (int& phone : phones) phone = random.Between(1, 4);
    const std::vector<int> alignment = SteadyAlignment(model, tree, phones, 2);
    Matrix features = GaussianMatrix(static_cast<int>(alignment.size()), 2, random);
    for (int t = 0, i = 0; t < features.rows(); i += model.IsFinal(alignment[t++])) {
      features(t, 0) += 5.0f * static_cast<float>(std::min(phones[i], 3));
      if (phones[i] == 2 && model.PdfClass(alignment[t]) == 0 && i > 0 && phones[i - 1] >= 3)
        features(t, 1) += 6;
    }
    EXPECT_TRUE(stats.AddUtterance(model, {}, std::vector{1}, features, alignment));
  }
  return stats;
}

ContextDependency PlantedTree(const TreeOptions& options, bool split = true) {
  const TreeStats stats = PlantedStats(0, 40);
  const IntSets sets = ClusterPhones(stats, {{1}, {2}, {3}, {4}}, std::vector{1}, {});
  EXPECT_THAT(sets, testing::Contains(std::vector{3, 4}));
  return BuildTree(stats, {{{1}, true, true}, {{2}, true, split}, {{3, 4}, true, true}},
                   Questions::Compile(SmallTopology(), sets, 3), SmallTopology(), options);
}

TEST(GaussianStats, ScoreLikeTheSumOverFrames) {
  Random random(1, "frames");
  const Matrix frames = GaussianMatrix(50, 3, random);
  GaussianStats stats;
  for (int t = 0; t < frames.rows(); ++t) stats.AddFrame(frames.Row(t));
  for (const double floor : {0.01, 2.0}) {
    double sum = 0;
    for (int t = 0; t < frames.rows(); ++t) {
      for (int d = 0; d < frames.cols(); ++d) {
        const double variance = std::max(stats.Variance(d), floor);
        sum -= (std::log(2 * std::numbers::pi * variance) +
                std::pow(frames(t, d) - stats.Mean(d), 2) / variance) /
               2;
      }
    }
    EXPECT_NEAR(stats.LogLikelihood(floor), sum, 1e-3);
  }
}

TEST(MergeBottomUp, TakesTheClosestFirstAndStaysInGroups) {
  std::vector<GaussianStats> points;
  for (const float centre : {0.0f, 9.0f, 1.0f, 9.5f, 0.0f}) {
    points.emplace_back();
    for (const float offset : {-1.0f, 1.0f}) points.back().AddFrame(std::vector{centre + offset});
  }
  std::vector<std::pair<int, int>> order;
  for (const ClusterMerge& merge : MergeBottomUp(points, {{0, 1, 2, 3}, {4}}, 0.01))
    order.emplace_back(merge.into, merge.from);
  EXPECT_EQ(order, (std::vector<std::pair<int, int>>{{1, 3}, {0, 2}, {0, 1}}));
}

TEST(TreeStats, DoNotDependOnTheDivisionOfTheData) {
  TreeStats sum = PlantedStats(3, 10);
  sum.Add(PlantedStats(0, 3));
  EXPECT_TRUE(Encoded(sum, true) == Encoded(PlantedStats(0, 10), true));
  EXPECT_REFUSED(sum.CheckShape({2, 1}), "--context-width=2");
}

TEST(BuildTree, FindsThePlantedContextAndNoOther) {
  const ContextDependency tree = PlantedTree({.context = {}, .min_gain = 30, .round_num_leaves = false});
  EXPECT_EQ(tree.num_pdfs(), 4);
  const int raised = tree.Pdf(std::vector{3, 2, 1}, 0);
  EXPECT_EQ(tree.Pdf(std::vector{4, 2, 2}, 0), raised);
  EXPECT_NE(tree.Pdf(std::vector{1, 2, 1}, 0), raised);
  // These two lie in different branches, and were merged afterwards.
  EXPECT_EQ(tree.Pdf(std::vector{3, 2, 1}, 1), tree.Pdf(std::vector{1, 2, 1}, 0));
}

TEST(BuildTree, ObeysItsLimits) {
  EXPECT_EQ(PlantedTree({.context = {}, .min_gain = 30}, false).num_pdfs(), 3);
  TreeOptions options{.context = {}, .max_leaves = 21, .min_gain = 0, .max_merge_loss = 0};
  EXPECT_EQ(PlantedTree(options).num_pdfs(), 16);
  options.round_num_leaves = false;
  EXPECT_EQ(PlantedTree(options).num_pdfs(), 21);
  EXPECT_REFUSED(MonophoneTree(SmallTopology(), {{1, 2}, {3}}), "phone 4 is in 0");
}

TEST(TreeFiles, SurviveDamage) {
  ExpectSurvivesDamage(PlantedStats(0, 1), 100);
  ExpectSurvivesDamage(Questions::Compile(SmallTopology(), {{1, 2}, {3}}, 2));
}

}  // namespace
}  // namespace jebena
