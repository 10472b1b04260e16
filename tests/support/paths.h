// Brute force for the tests of graph algorithms: a transducer as the list of what it accepts.
#pragma once

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "support/support.h"
#include "wfst/algorithms.h"

namespace jebena {

using Labels = std::vector<int>;
// From inputs and outputs, without epsilons, to their cost.
using Relation = std::map<std::pair<Labels, Labels>, double>;

inline Fst LinearAcceptor(const Labels& labels) {
  Fst fst;
  fst.start = fst.AddState();
  for (const int label : labels) {
    const int next = fst.AddState();
    fst.AddArc(next - 1, {label, label, 0, next});
  }
  fst.states.back().final_cost = 0;
  return fst;
}

inline void AddToRelation(Relation& relation, const Relation::key_type& key, double cost, Semiring semiring) {
  const auto [entry, is_new] = relation.emplace(key, cost);
  if (is_new) return;
  double& sum = entry->second;
  sum = semiring == Semiring::kLog ? -std::log(std::exp(-sum) + std::exp(-cost)) : std::min(sum, cost);
}

// All paths of at most `most_inputs` inputs. The FST must have no cycle of input epsilons.
inline Relation Enumerate(const Fst& fst, size_t most_inputs, Semiring semiring = Semiring::kTropical) {
  Relation relation;
  const auto visit = [&](const auto& self, int s, const Relation::key_type& so_far, double cost) -> void {
    if (fst.states[s].is_final()) AddToRelation(relation, so_far, cost + fst.states[s].final_cost, semiring);
    for (const Arc& arc : fst.states[s].arcs) {
      auto longer = so_far;
      if (arc.input != kEpsilon) longer.first.push_back(arc.input);
      if (arc.output != kEpsilon) longer.second.push_back(arc.output);
      if (longer.first.size() <= most_inputs) self(self, arc.next, longer, cost + arc.cost);
    }
  };
  if (fst.start != kNoState) visit(visit, fst.start, {}, 0);
  return relation;
}

inline void ExpectSameRelation(const Relation& actual, const Relation& expected, double tolerance = 0.01) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [key, cost] : expected) {
    ASSERT_TRUE(actual.contains(key)) << ::testing::PrintToString(key);
    ASSERT_NEAR(actual.at(key), cost, tolerance) << ::testing::PrintToString(key);
  }
}

struct RandomFstShape {
  int states = 7;
  int arcs = 16;
  int labels = 3;       // Besides epsilon.
  bool cyclic = false;  // Even so, input epsilons form no cycle.
  bool acceptor = false;
  bool weighted = true;
};

inline Fst RandomFst(const RandomFstShape& shape, Random& random) {
  const auto cost = [&] { return shape.weighted ? static_cast<float>(3 * random.Uniform()) : 0; };
  Fst fst = {0, std::vector<Fst::State>(shape.states)};
  for (int i = 0; i < shape.arcs; ++i) {
    const int from = random.Below(shape.states - !shape.cyclic);
    const int next = random.Between(shape.cyclic ? 0 : from + 1, shape.states - 1);
    const int input = random.Between(next <= from, shape.labels);
    fst.AddArc(from, {input, shape.acceptor ? input : random.Between(0, shape.labels), cost(), next});
  }
  fst.states.back().final_cost = cost();
  fst.states[random.Below(shape.states)].final_cost = cost();
  return fst;
}

}  // namespace jebena
