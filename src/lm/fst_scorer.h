// The cost of the best path through a grammar for each word sequence.
#pragma once

#include <cmath>
#include <vector>

#include "lm/word_scorer.h"
#include "wfst/algorithms.h"
#include "wfst/subset_table.h"

namespace jebena {

// The output side of a grammar, on which back-off arcs have epsilon.
class WordAcceptor {
 public:
  // Throws if the grammar turns one word into another.
  explicit WordAcceptor(Fst grammar);
  // Its arcs are sorted.
  const Fst& fst() const { return fst_; }

 private:
  Fst fst_;
};

// Determinises the grammar as far as it is asked. A state is a set of the grammar's states, each with what
// its best path costs more than the best of them all.
class FstScorer : public WordScorer {
 public:
  explicit FstScorer(const WordAcceptor& grammar) : fst_(grammar.fst()) {}

  int Start() override;
  Step Advance(int state, int word) override;
  float FinalCost(int state) override;

 private:
  struct Element {
    static constexpr int string = 0;  // NOLINT(readability-identifier-naming): an acceptor owes no output.
    int state;
    float cost;

    bool CostIsNear(const Element& other) const { return std::abs(cost - other.cost) <= kCostTolerance; }
  };

  bool Reach(int state, float cost);
  int CloseReached();

  const Fst& fst_;
  SubsetTable<Element> subsets_;
  std::vector<Element> reached_;  // A handful: one for each length of history.
};

}  // namespace jebena
