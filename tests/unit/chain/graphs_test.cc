#include <set>

#include "chain/align_phones.h"
#include "chain/den_graph.h"
#include "chain/make_examples.h"
#include "chain/phone_lm.h"
#include "unit/chain/paths.h"
#include "wfst/fst_io.h"

namespace jebena {
namespace {

// Calls `use` with every list of `count` positive lengths whose sum is at most `frames`.
void ForEachLengths(int count, int frames, const std::function<void(const std::vector<int>&)>& use,
                    std::vector<int> lengths = {}) {
  if (count == 0) return use(lengths);
  for (lengths.push_back(1); lengths.back() <= frames; ++lengths.back()) {
    ForEachLengths(count - 1, frames - lengths.back(), use, lengths);
  }
}

Fst RandomPhoneLm(const PhoneLmOptions& options, double* perplexity = nullptr) {
  PhoneLmEstimator estimator(options);
  Random random(1, "sentences");
  for (int i = 0; i < 60; ++i) {
    std::vector<int> phones(random.Between(1, 6));
    for (int& phone : phones) phone = random.Between(1, 4);
    estimator.AddSentence(phones);
  }
  Fst lm = estimator.Estimate();
  if (perplexity) *perplexity = estimator.Perplexity();
  return lm;
}

void ExpectStochastic(const Fst& fst) {
  for (const Fst::State& state : fst.states) {
    double sum = std::exp(-state.final_cost);
    for (const Arc& arc : state.arcs) sum += std::exp(-arc.cost);
    EXPECT_NEAR(sum, 1, 1e-5);
  }
}

TEST(PhoneLm, HasRelativeFrequencies) {
  PhoneLmEstimator estimator({2, 2, 0});
  for (const std::vector<int>& phones : {std::vector{1, 2}, {1, 2}, {1}, {2}}) estimator.AddSentence(phones);
  const PathCosts paths = AllPaths(estimator.Estimate());
  EXPECT_EQ(paths.size(), 3);
  EXPECT_NEAR(ProbabilityOf(paths.at({1, 2})), 0.75 * 2 / 3, 1e-6);
  EXPECT_NEAR(ProbabilityOf(paths.at({2})), 0.25, 1e-6);
}

TEST(PhoneLm, BuysLikelihoodWithStates) {
  for (const int order : {3, 5}) {
    double last = 1e9, perplexity = 0;
    for (const int extra : {0, 4, 12}) {
      const Fst lm = RandomPhoneLm({order, 2, extra}, &perplexity);
      ExpectStochastic(lm);
      EXPECT_EQ(lm.num_states(), 5 + extra);
      EXPECT_LT(perplexity, std::exchange(last, perplexity));
    }
  }
}

TEST(DenominatorFst, GivesEachPdfSequenceItsTotalProbability) {
  constexpr int kFrames = 4;
  const Fst lm = RandomPhoneLm({3, 2, 5});
  for (const ContextDependency& tree : {ParityTree(1, 0, 0), ParityTree(2, 1, 0), ParityTree(3, 1, 2)}) {
    std::map<std::vector<int>, double> expected;
    for (const auto& path : AllPaths(lm, kFrames)) {
      ForEachLengths(path.first.size(), kFrames, [&](const std::vector<int>& lengths) {
        const std::vector<int> labels = PdfLabels(tree, path.first, lengths);
        expected[labels] += ProbabilityOf(path.second) * std::pow(0.5, labels.size());
      });
    }
    const Fst den = MakeDenominatorFst(lm, tree, {tree, SmallChainTopology()});
    ExpectStochastic(den);
    const PathCosts paths = AllPaths(den, kFrames);
    ASSERT_EQ(paths.size(), expected.size());
    for (const auto& [labels, costs] : paths)
      EXPECT_NEAR(ProbabilityOf(costs) / expected.at(labels), 1, 2e-3);
  }
}

TEST(DenominatorFst, StartsFromTheAverageOfAHundredFrames) {
  // Half of state 0's mass stays and a quarter moves on; state 1 keeps half. So at frame t they are as 2 to
  // t.
  const float half = std::log(2.0F);
  const Fst den{0, {{{{1, 1, half, 0}, {2, 2, 2 * half, 1}}, 2 * half}, {{{1, 1, half, 1}}, half}}};
  double expected = 0;
  for (int t = 0; t < 100; ++t) expected += 2.0 / (2 + t) / 100;
  EXPECT_NEAR(DenominatorStartProbabilities(den)[0], expected, 1e-6);
}

TEST(DenominatorFst, HasKaldisStartCosts) {
  SKIP_WITHOUT_SHARED();
  const auto first_arcs = [](const Fst& fst) {
    std::vector<std::pair<int, float>> arcs;
    for (const Arc& arc : fst.states[fst.start].arcs) arcs.emplace_back(arc.input, arc.cost);
    std::ranges::sort(arcs);
    return arcs;
  };
  const auto ours = first_arcs(MakeNormalizationFst(ReadFst(Fixture("chain/den.fst"))));
  const auto kaldis = first_arcs(ReadFst(Fixture("chain/normalization.fst")));
  ASSERT_EQ(ours.size(), kaldis.size());
  for (int i = 0; i < ours.size(); ++i) EXPECT_NEAR(ours[i].second, kaldis[i].second, 1e-5);
}

TEST(Supervisions, LetBoundariesMoveByTheTolerances) {
  const ContextDependency tree = ParityTree(2, 1, 0);
  std::set<std::vector<int>> expected, found;
  // The boundaries at 4 and 8 may come 1 early or 2 late.
  for (int first = 3; first <= 6; ++first) {
    for (int second = 7; second <= 10; ++second) {
      expected.insert(PdfLabels(tree, {1, 2, 3}, {first, second - first, 12 - second}));
    }
  }
  for (const auto& path : AllPaths(SmallSupervision({{1, 4}, {2, 4}, {3, 4}}, {1, 2}).fst))
    found.insert(path.first);
  EXPECT_EQ(found, expected);
  EXPECT_THROW(SmallSupervision({{1, 1}, {2, 1}, {3, 1}}, {5, 5, 3}), std::bad_optional_access);
}

TEST(Supervisions, AreCutAndNormalizedPathByPath) {
  const ContextDependency tree = ParityTree(2, 1, 0);
  const Fst normalization =
      MakeNormalizationFst(MakeDenominatorFst(RandomPhoneLm({3, 2, 5}), tree, {tree, SmallChainTopology()}));
  const PathCosts allowed = AllPaths(normalization, 4);
  const Supervision whole = SmallSupervision({{1, 2}, {3, 2}, {4, 2}, {2, 2}});
  std::map<std::vector<int>, double> expected;
  for (const auto& [labels, costs] : AllPaths(whole.fst)) {
    const auto found = allowed.find({labels.begin() + 2, labels.begin() + 6});
    if (found != allowed.end()) expected[found->first] = std::ranges::min(found->second);
  }

  Supervision part = CutSupervision(whole, StateFrames(whole.fst), {2, 4});
  ASSERT_TRUE(Normalizer(normalization, 1).Apply(part));
  part.Check();
  const PathCosts paths = AllPaths(part.fst);
  ASSERT_EQ(paths.size(), expected.size());
  for (const auto& [labels, costs] : paths) {
    EXPECT_THAT(costs, testing::ElementsAre(testing::DoubleNear(expected.at(labels), 2e-3)));
  }
  EXPECT_FALSE(Normalizer(Fst{0, {{{{1, 1, 0, 0}}, 0}}}, 1).Apply(part));
}

TEST(PhoneAlignment, PutsOnePhoneOnEachArc) {
  const ContextDependency tree = MonophoneTree(SmallTopology());
  const TransitionModel model(tree, SmallTopology());
  const std::vector<int> ids = SteadyAlignment(model, tree, {2, 3, 4}, 2);
  CompactLattice lattice{0, std::vector<CompactLattice::State>(2)};
  lattice.states[0].arcs.push_back({7, {1, 2}, {ids.begin(), ids.begin() + 8}, 1});
  lattice.states[1] = {{}, {3, 4}, {ids.begin() + 8, ids.end()}};

  const auto labels_of = [&](bool phones) {
    const auto [aligned, complete] = AlignPhones(lattice, model, /*reordered=*/false, phones);
    EXPECT_TRUE(complete);
    std::vector<int> labels;
    LatticeCost cost = aligned.states.back().final_cost;
    for (const CompactLattice::State& state : aligned.states) {
      for (const CompactLattice::Arc& arc : state.arcs) {
        EXPECT_EQ(arc.transitions.size(), 6);
        labels.push_back(arc.label);
        cost = cost + arc.cost;
      }
    }
    EXPECT_EQ(std::pair(cost.graph, cost.acoustic), std::pair(4.0F, 6.0F));
    return labels;
  };
  EXPECT_THAT(labels_of(true), testing::ElementsAre(2, 3, 4));
  EXPECT_THAT(labels_of(false), testing::ElementsAre(7, 0, 0));
  EXPECT_REFUSED(AlignPhones(lattice, model, /*reordered=*/true, true), "--reorder");
  lattice.states[1].final_transitions.pop_back();
  EXPECT_FALSE(AlignPhones(lattice, model, false, true).complete);
}

}  // namespace
}  // namespace jebena
