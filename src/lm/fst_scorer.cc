#include "lm/fst_scorer.h"

#include <algorithm>

#include "base/error.h"

namespace jebena {

WordAcceptor::WordAcceptor(Fst grammar) : fst_(std::move(grammar)) {
  if (fst_.start == kNoState) Fail("the grammar is empty");
  for (const Fst::State& state : fst_.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.output != kEpsilon && arc.output != arc.input)
        Fail("an arc turns {} into {}, so this is no grammar; give a G.fst", arc.input, arc.output);
    }
  }
  Project(fst_, Side::kOutput);
  SortArcs(fst_, Side::kInput);
}

// False if the state had been reached as cheaply.
bool FstScorer::Reach(int state, float cost) {
  const auto known = std::ranges::find(reached_, state, &Element::state);
  if (cost >= (known == reached_.end() ? kInfiniteCost : known->cost)) return false;
  (known == reached_.end() ? reached_.emplace_back() : *known) = {state, cost};
  return true;
}

// Bellman and Ford's rounds, since backing off can have a negative cost.
int FstScorer::CloseReached() {
  bool changed = true;
  for (size_t round = 0; std::exchange(changed, false); ++round) {
    if (round > reached_.size()) Fail("the grammar has a cycle of epsilons with a negative cost");
    for (size_t i = 0; i < reached_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      for (const Arc& arc : fst_.states[reached_[i].state].arcs) {
        if (arc.input != kEpsilon) break;
        changed |= Reach(arc.next, reached_[i].cost + arc.cost);
      }
    }
  }
  std::ranges::sort(reached_, {}, &Element::state);
  return subsets_.Insert(reached_);
}

int FstScorer::Start() {
  reached_ = {{fst_.start, 0}};
  return CloseReached();
}

WordScorer::Step FstScorer::Advance(int state, int word) {
  reached_.clear();
  for (const Element& from : subsets_[state]) {
    const std::vector<Arc>& arcs = fst_.states[from.state].arcs;
    for (auto arc = std::ranges::lower_bound(arcs, word, {}, &Arc::input);
         arc != arcs.end() && arc->input == word; ++arc)
      Reach(arc->next, from.cost + arc->cost);
  }
  if (reached_.empty()) return {kInfiniteCost, kNoState};
  const float best = std::ranges::min_element(reached_, {}, &Element::cost)->cost;
  for (Element& element : reached_) element.cost -= best;
  return {best, CloseReached()};
}

float FstScorer::FinalCost(int state) {
  float best = kInfiniteCost;
  for (const Element& element : subsets_[state])
    best = std::min(best, element.cost + fst_.states[element.state].final_cost);
  return best;
}

}  // namespace jebena
