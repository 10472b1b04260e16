#include <cmath>
#include <set>

#include "base/files.h"
#include "small_models.h"
#include "support/support.h"

namespace jebena {
namespace {

using testing::ElementsAre;

// Left biphones: the two classes ask different questions about the neighbour.
ContextDependency SmallBiphoneTree() {
  const auto ask = [](std::vector<int> set, int yes, int no) {
    return TreeNode::Split(0, std::move(set), TreeNode::Leaf(yes), TreeNode::Leaf(no));
  };
  return {2, 1, TreeNode::Table(kPdfClassKey, {ask({1, 2}, 0, 1), ask({1}, 2, 3)})};
}

TEST(Topology, KnowsLengthsAndClasses) {
  const Topology topology = SmallTopology();
  EXPECT_EQ(topology.MinLength(1), 1);
  EXPECT_EQ(topology.MinLength(3), 3);
  EXPECT_EQ(topology.NumPdfClasses(1), 2);
  EXPECT_EQ(SmallChainTopology().NumPdfClasses(1), 2);
  EXPECT_REFUSED(topology.HmmOf(5), "no phone 5");
}

TEST(Topology, RefusesImpossibleHmms) {
  const auto read = [](const std::string& phones, const std::string& state) {
    Decoded<Topology>("<Topology> <TopologyEntry> <ForPhones> " + phones + " </ForPhones> <State> 0 " +
                          state + " </State> <State> 1 </State> </TopologyEntry> </Topology>",
                      false);
  };
  read("1 2", "<PdfClass> 0 <Transition> 1 1");
  EXPECT_REFUSED(read("1 1", "<PdfClass> 0 <Transition> 1 1"), "phone 1 twice");
  EXPECT_REFUSED(read("0", "<PdfClass> 0 <Transition> 1 1"), "not a valid phone");
  EXPECT_REFUSED(read("1", "<PdfClass> 1 <Transition> 1 1"), "no gap");
  EXPECT_REFUSED(read("1", "<PdfClass> 0 <Transition> 2 1"), "does not exist");
  EXPECT_REFUSED(read("1", "<PdfClass> 0 <Transition> 0 1"), "no path");
  EXPECT_REFUSED(read("1", "<PdfClass> 0 <Transition> 1 0"), "must be positive");
  EXPECT_REFUSED(read("1", "<Transition> 1 1"), "no pdf class");
}

TEST(ContextDependency, ListsThePairsThatSomeNeighbourGives) {
  const ContextDependency tree = SmallBiphoneTree();
  std::set<std::pair<int, int>> seen;
  for (int left = 0; left <= 4; ++left) {
    const std::vector window = {left, 3};
    seen.emplace(tree.Pdf(window, 0), tree.Pdf(window, 1));
  }
  EXPECT_EQ(seen.size(), 3);
  EXPECT_THAT(tree.PossiblePdfPairs(3, 0, 1, std::vector{1, 2, 3, 4}), testing::ElementsAreArray(seen));
  EXPECT_REFUSED(tree.Pdf(std::vector{1, 3}, 2), "no pdf for class 2");
}

TEST(ContextDependency, PadsWindowsWithZero) {
  EXPECT_THAT(ContextWindow(std::vector{7, 8}, 0, 3, 1), ElementsAre(0, 7, 8));
  EXPECT_THAT(ContextWindow(std::vector{7, 8}, 1, 3, 1), ElementsAre(7, 8, 0));
}

TEST(TransitionModel, NumbersArcsByPhoneStateAndPdf) {
  const TransitionModel model = MonophoneModel(SmallTopology());
  EXPECT_THAT(model.pdf_table().first(8), ElementsAre(-1, 0, 0, 0, 1, 1, 2, 2));
  EXPECT_EQ(model.num_ids(), 5 + 3 * 6);
  EXPECT_TRUE(model.IsSelfLoop(1) && !model.IsFinal(2) && model.IsFinal(3));
  EXPECT_FLOAT_EQ(model.ScaledLogProb(2, 1, 0.1), 1.1 * std::log(0.5));
  EXPECT_FLOAT_EQ(model.ScaledLogProb(1, 1, 0.1), 0.1 * std::log(0.5));
  EXPECT_REFUSED(model.CheckId(24), "another model");
}

TEST(TransitionModel, UpdatesWithAFloorAndALeastCount) {
  TransitionModel model = MonophoneModel(SmallTopology());
  std::vector<double> counts = {0, 90, 10, 0, 3, 1, 8, 2};
  counts.resize(model.num_ids() + 1);
  EXPECT_GT(model.Update(counts, {}), 0);
  EXPECT_NEAR(std::exp(model.LogProb(1)), 0.891, 1e-3);
  EXPECT_NEAR(std::exp(model.LogProb(3)), 0.01, 1e-6);
  EXPECT_NEAR(std::exp(model.LogProb(4)), 0.5, 1e-6);
  EXPECT_NEAR(std::exp(model.LeavingLogProb(3)), 0.2, 1e-6);
}

// The topology and the tuples, without the probabilities that follow them.
std::string IdsOf(const TransitionModel& model) {
  const std::string text = Encoded(model, false);
  return text.substr(0, text.find("<LogProbs>"));
}

TEST(HmmFiles, RoundTripAndSurviveDamage) {
  const TransitionModel chain(SmallBiphoneTree(), SmallChainTopology()),
      plain = MonophoneModel(SmallTopology());
  for (const TransitionModel* model : {&chain, &plain}) {
    for (const bool binary : {true, false}) {
      EXPECT_EQ(IdsOf(Decoded<TransitionModel>(Encoded(*model, binary), binary)), IdsOf(*model));
    }
    ExpectSurvivesDamage(*model);
  }
  ExpectSurvivesDamage(SmallBiphoneTree());
}

TEST(HmmFiles, MatchKaldisBytes) {
  SKIP_WITHOUT_SHARED();
  for (const char* name : {"tri1/tree", "chain/tree"}) {
    EXPECT_TRUE(Encoded(ReadObject<ContextDependency>(Fixture(name)), true) ==
                ReadFile(Fixture(name)).substr(2));
  }
  const TransitionModel built(ReadObject<ContextDependency>(Fixture("chain/tree")),
                              ReadObject<Topology>(Fixture("chain/topo")));
  EXPECT_TRUE(Encoded(built, false) == ReadFile(Fixture("chain/0.trans_mdl")));
  EXPECT_TRUE(IdsOf(built) == IdsOf(ReadTransitionModel(Fixture("chain/0.trans_mdl.bin"))));
  const TransitionModel triphones(ReadObject<ContextDependency>(Fixture("tri1/tree")),
                                  ReadObject<Topology>(Fixture("lang/topo")));
  EXPECT_TRUE(IdsOf(triphones) == IdsOf(ReadTransitionModel(Fixture("tri1/final.mdl"))));
}

}  // namespace
}  // namespace jebena
