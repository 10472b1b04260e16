#include "chain/normalizer.h"

#include <algorithm>

#include "base/error.h"
#include "chain/state_numbering.h"
#include "chain/untimed.h"
#include "wfst/algorithms.h"

namespace jebena {
namespace {

// Determinisation can grow exponentially; real chunks stay far below this.
constexpr int kMostSupervisionStates = 200'000;
// Minimisation rounds costs to this, and the errors add up along a path.
constexpr float kSupervisionTolerance = 1.0F / 16384;

}  // namespace

Normalizer::Normalizer(Fst fst, float scale) : fst_(std::move(fst)) {
  if (!(scale > 0)) Fail("--normalization-fst-scale must be positive");
  if (fst_.start == kNoState) Fail("the normalization FST is empty");
  for (Fst::State& state : fst_.states) {
    state.final_cost *= scale;
    for (Arc& arc : state.arcs) {
      if (arc.input == kEpsilon) Fail("the normalization FST has epsilons: make it with chain-make-den-fst");
      arc.cost *= scale;
    }
  }
  SortArcs(fst_, Side::kInput);
}

// Unlike Compose, this takes no time for the parts of the large operand that it does not reach.
Fst Normalizer::Intersect(const Fst& supervision) const {
  StateNumbering<std::pair<int, int>> pairs;
  Fst result;
  result.start = pairs.Number({supervision.start, fst_.start});
  while (result.num_states() < pairs.size()) {
    const int s = result.AddState();
    const Fst::State &own = supervision.states[pairs[s].first], &other = fst_.states[pairs[s].second];
    result.states[s].final_cost = own.final_cost + other.final_cost;
    for (const Arc& arc : own.arcs) {
      auto match = std::ranges::lower_bound(other.arcs, arc.input, {}, &Arc::input);
      for (; match != other.arcs.end() && match->input == arc.input; ++match) {
        result.AddArc(s,
                      {arc.input, arc.input, arc.cost + match->cost, pairs.Number({arc.next, match->next})});
      }
    }
  }
  Connect(result);
  return result;
}

bool Normalizer::Apply(Supervision& supervision) const {
  if (supervision.num_sequences != 1) Fail("normalise examples before merging them, not after");
  Fst& own = supervision.is_end_to_end() ? supervision.e2e_fsts[0] : supervision.fst;
  Fst fst = Intersect(Determinize(own, Semiring::kTropical, kMostSupervisionStates));
  if (fst.start == kNoState) return false;
  if (!supervision.is_end_to_end()) {
    fst = Determinize(fst, Semiring::kTropical, kMostSupervisionStates);
    PushCosts(fst);
    MinimizeEncoded(fst, kSupervisionTolerance);
  } else if (!StatesOnPaths(fst, supervision.frames_per_sequence)[0][fst.start]) {
    return false;
  }
  SortBreadthFirst(fst);
  own = std::move(fst);
  return true;
}

}  // namespace jebena
