#include "chain/untimed.h"

#include <set>

#include "unit/chain/paths.h"

namespace jebena {
namespace {

TEST(Unconstrain, AllowsEveryTimingOfThePhonesAndNothingElse) {
  const ContextDependency tree = ParityTree(2, 1, 0);
  const TransitionModel model(tree, SmallChainTopology());
  const Supervision timed = SmallSupervision(
      {{1, 1}, {2, 4}, {3, 2}}, {.left_tolerance = 0, .right_tolerance = 0, .convert_to_pdfs = false});
  const Supervision loose = Unconstrain(timed, model, Random(1, "path"));
  loose.Check();

  std::set<std::vector<int>> expected, found;
  for (int a = 1; a < 6; ++a) {
    for (int b = 1; a + b < 7; ++b) expected.insert(PdfLabels(tree, {1, 2, 3}, {a, b, 7 - a - b}));
  }
  for (const auto& [labels, costs] : AllPaths(loose.e2e_fsts[0], 7)) {
    EXPECT_EQ(costs.size(), 1);
    if (labels.size() == 7) found.insert(labels);
  }
  EXPECT_EQ(found, expected);
  std::vector<int> alignment = PdfLabels(tree, {1, 2, 3}, {1, 4, 2});
  for (int& label : alignment) --label;
  EXPECT_EQ(loose.alignment_pdfs, alignment);
  EXPECT_REFUSED(Unconstrain(SmallSupervision({{1, 3}}), model, Random(1, "")), "--convert-to-pdfs=false");
}

TEST(LengthLadder, HasFewRungsAndEachIsNear) {
  std::set<int> rungs;
  for (int frames = 100; frames < 3000; ++frames) {
    const int length = NearestLadderLength(frames, 0.2, 3);
    ASSERT_EQ(length % 3, 0);
    ASSERT_NEAR(length, frames, 0.11 * frames);
    rungs.insert(length);
  }
  EXPECT_LE(rungs.size(), 21);
}

TEST(LengthLadder, StretchesEvenly) {
  Matrix ramp(4, 1);
  for (int t = 0; t < 4; ++t) ramp(t, 0) = static_cast<float>(t);
  EXPECT_THAT(Stretched(ramp, 6).values(), testing::ElementsAre(0, 1, 1, 2, 3, 3));
  EXPECT_TRUE(Stretched(ramp, 4) == ramp);
}

}  // namespace
}  // namespace jebena
