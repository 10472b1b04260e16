#include "wfst/algorithms.h"

#include <set>

#include "support/paths.h"
#include "wfst/growth.h"

namespace jebena {
namespace {

constexpr int kLongest = 5;

void ForRandomFsts(const RandomFstShape& shape, FunctionRef<void(Fst&, Random&)> check, int trials = 60) {
  for (int trial = 0; trial < trials; ++trial) {
    SCOPED_TRACE(trial);
    Random random = Random(1, "fsts").For(trial);
    Fst fst = RandomFst(shape, random);
    check(fst, random);
  }
}

size_t CountArcs(const Fst& fst) {
  size_t count = 0;
  for (const Fst::State& state : fst.states) count += state.arcs.size();
  return count;
}

TEST(Compose, JoinsTheTwoRelationsAndCountsEachPathOnce) {
  ForRandomFsts({}, [](Fst& left, Random& random) {
    const Fst right = RandomFst({}, random);
    const Relation of_right = Enumerate(right, 9, Semiring::kLog);
    Relation expected;
    for (const auto& [a, a_cost] : Enumerate(left, 9, Semiring::kLog)) {
      for (const auto& [b, b_cost] : of_right) {
        if (a.second == b.first)
          AddToRelation(expected, {a.first, b.second}, a_cost + b_cost, Semiring::kLog);
      }
    }
    ExpectSameRelation(Enumerate(Compose(left, right), 9, Semiring::kLog), expected);
  });
}

TEST(Determinize, KeepsCostsInEitherSemiringAndLeavesOneArcPerLabel) {
  for (const Semiring semiring : {Semiring::kTropical, Semiring::kLog}) {
    ForRandomFsts({.acceptor = true}, [&](Fst& fst, Random&) {
      const Fst result = Determinize(fst, semiring);
      ExpectSameRelation(Enumerate(result, 9), Enumerate(fst, 9, semiring));
      for (const Fst::State& state : result.states) {
        std::set<int> seen = {kEpsilon};
        for (const Arc& arc : state.arcs) EXPECT_TRUE(seen.insert(arc.input).second);
      }
    });
  }
}

TEST(Determinize, DelaysOutputsOrRefusesAnInputWithTwo) {
  int functional = 0, refused = 0;
  ForRandomFsts(
      {.arcs = 10},
      [&](Fst& fst, Random&) {
        Connect(fst);
        const Relation expected = Enumerate(fst, 9);
        std::set<Labels> inputs;
        for (const auto& entry : expected) inputs.insert(entry.first.first);
        if (inputs.size() == expected.size()) {
          ExpectSameRelation(Enumerate(Determinize(fst), 9), expected);
          ++functional;
        } else {
          EXPECT_REFUSED(Determinize(fst), "two outputs");
          ++refused;
        }
      },
      300);
  EXPECT_GT(std::min(functional, refused), 20);
}

TEST(Determinize, SumsACycleOfEpsilons) {
  const Fst fst = {0, {{{{0, 0, std::log(2.0F), 0}, {1, 1, 0, 1}}}, {{}, 0}}};
  ExpectSameRelation(Enumerate(Determinize(fst, Semiring::kLog), 1), {{{{1}, {1}}, -std::log(2)}}, 1e-4);
}

TEST(Determinize, StopsWhereThereIsNoEnd) {
  const Fst unequal_twins = {0, {{{{1, 1, 0, 1}, {1, 1, 0, 2}}}, {{{1, 1, 1, 1}}, 0}, {{{1, 1, 2, 2}}, 0}}};
  EXPECT_REFUSED(Determinize(unequal_twins, Semiring::kTropical, 100), "100 states");
  const Fst gaining = {0, {{{{0, 0, -1, 0}}, 0}}};
  EXPECT_REFUSED(Determinize(gaining), "cycle of epsilons");
}

TEST(MinimizeEncoded, KeepsTheRelation) {
  const auto check = [](Fst& fst, Random&) {
    const Relation expected = Enumerate(fst, kLongest);
    MinimizeEncoded(fst);
    ExpectSameRelation(Enumerate(fst, kLongest), expected);
  };
  ForRandomFsts({.cyclic = true}, check);
  ForRandomFsts({.arcs = 12, .labels = 2, .cyclic = true, .acceptor = true, .weighted = false}, check, 1000);
}

TEST(MinimizeEncoded, MergesEqualFutures) {
  Fst fst = {0, {{{{1, 1, 0, 1}, {2, 2, 0, 2}}}, {{{3, 4, 1, 3}}}, {{{3, 4, 1.0001F, 4}}}, {{}, 2}, {{}, 2}}};
  MinimizeEncoded(fst);
  EXPECT_EQ(fst.num_states(), 3);
}

// Moore's algorithm: every state is looked at in every round.
int CountDistinctFutures(const Fst& fst) {
  std::vector<int> block(fst.num_states());
  for (size_t count = 0;;) {
    std::map<std::pair<float, std::set<std::tuple<int, int, float, int>>>, int> numbers;
    std::vector<int> refined;
    for (const Fst::State& state : fst.states) {
      std::set<std::tuple<int, int, float, int>> arcs;
      for (const Arc& arc : state.arcs) arcs.emplace(arc.input, arc.output, arc.cost, block[arc.next]);
      refined.push_back(numbers.emplace(std::pair(state.final_cost, arcs), numbers.size()).first->second);
    }
    if (std::exchange(count, numbers.size()) == numbers.size()) return static_cast<int>(count);
    block = refined;
  }
}

TEST(MinimizeEncoded, LeavesOneStateForEachFuture) {
  const auto check = [](Fst& fst, Random& random) {
    // Three copies, whose arcs lead into any of them.
    const int count = fst.num_states();
    for (int s = 0; s < 2 * count; ++s) fst.states.push_back(fst.states[s]);
    for (Fst::State& state : fst.states) {
      for (Arc& arc : state.arcs) arc.next += count * random.Below(3);
    }
    Connect(fst);
    const int expected = CountDistinctFutures(fst);
    MinimizeEncoded(fst);
    EXPECT_EQ(fst.num_states(), expected);
    EXPECT_LE(expected, count);
  };
  ForRandomFsts({.states = 20, .arcs = 45, .labels = 1, .cyclic = true, .acceptor = true, .weighted = false},
                check, 200);
}

TEST(Growth, StopsAtTheMemoryLimit) {
  const Fst chain = LinearAcceptor(Labels(5000, 1));
  LimitGraphMemory(1 << 20);
  EXPECT_REFUSED(Determinize(chain), "more than 1 MB of memory, after 4096 states determinised");
  LimitGraphMemory(0);
  EXPECT_EQ(Determinize(chain).num_states(), 5001);
}

TEST(RemoveEpsilons, LeavesNone) {
  ForRandomFsts({.cyclic = true}, [](Fst& fst, Random&) {
    const Relation expected = Enumerate(fst, kLongest);
    RemoveEpsilons(fst);
    ExpectSameRelation(Enumerate(fst, kLongest), expected);
    for (const Fst::State& state : fst.states) {
      for (const Arc& arc : state.arcs) EXPECT_NE(arc.input + arc.output, kEpsilon);
    }
  });
}

TEST(RemoveEpsilonsLocally, KeepsEveryPathAndNeverGrows) {
  size_t removed = 0;
  ForRandomFsts(
      {.arcs = 12, .labels = 1, .cyclic = true},
      [&](Fst& fst, Random&) {
        Connect(fst);
        const Fst before = fst;
        RemoveEpsilonsLocally(fst);
        ExpectSameRelation(Enumerate(fst, kLongest, Semiring::kLog),
                           Enumerate(before, kLongest, Semiring::kLog));
        ASSERT_LE(CountArcs(fst), CountArcs(before));
        removed += CountArcs(before) - CountArcs(fst);
      },
      300);
  EXPECT_GT(removed, 50);
}

TEST(PushSpecial, GivesAllStatesOneSum) {
  ForRandomFsts({.cyclic = true}, [](Fst& fst, Random&) {
    Connect(fst);
    const Relation expected = Enumerate(fst, kLongest);
    PushSpecial(fst);
    ExpectSameRelation(Enumerate(fst, kLongest), expected);
    std::vector<double> sums;
    for (const Fst::State& state : fst.states) {
      sums.push_back(std::exp(-state.final_cost));
      for (const Arc& arc : state.arcs) sums.back() += std::exp(-arc.cost);
      EXPECT_NEAR(sums.back() / sums[0], 1, 2e-3);
    }
  });
}

TEST(PushCosts, MakesTheBestWayOnFree) {
  ForRandomFsts({}, [](Fst& fst, Random&) {
    Connect(fst);
    const Relation expected = Enumerate(fst, 9);
    PushCosts(fst);
    ExpectSameRelation(Enumerate(fst, 9), expected);
    for (int s = 1; s < fst.num_states(); ++s) {
      float least = fst.states[s].final_cost;
      for (const Arc& arc : fst.states[s].arcs) least = std::min(least, arc.cost);
      EXPECT_NEAR(least, 0, 1e-4);
    }
  });
}

TEST(TopSort, MakesEveryArcGoForwards) {
  ForRandomFsts({}, [](const Fst& fst, Random&) {
    const int last = fst.num_states() - 1;
    Fst backwards = {last - fst.start, {fst.states.rbegin(), fst.states.rend()}};
    for (Fst::State& state : backwards.states) {
      for (Arc& arc : state.arcs) arc.next = last - arc.next;
    }
    ASSERT_TRUE(TopSort(backwards));
    ExpectSameRelation(Enumerate(backwards, 9), Enumerate(fst, 9));
    for (int s = 0; s <= last; ++s) {
      for (const Arc& arc : backwards.states[s].arcs) EXPECT_GT(arc.next, s);
    }
  });
}

TEST(Structure, ConnectDropsDeadEndsAndTopSortSeesCycles) {
  Fst fst = {1, {{{{1, 1, 0, 3}}}, {{{1, 1, 0, 2}, {2, 2, 0, 3}}}, {{{1, 1, 0, 2}}}, {{}, 0}}};
  EXPECT_FALSE(TopSort(fst));
  Connect(fst);
  EXPECT_EQ(fst.num_states(), 2);
  ExpectSameRelation(Enumerate(fst, 9), {{{{2}, {2}}, 0}});
  fst.states[1].final_cost = kInfiniteCost;
  Connect(fst);
  EXPECT_EQ(fst.start, kNoState);
}

}  // namespace
}  // namespace jebena
