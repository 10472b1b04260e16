#include "wfst/lattice.h"

#include <algorithm>
#include <utility>

#include "wfst/structure.h"

namespace jebena {

Lattice Expand(const CompactLattice& lattice) {
  Lattice result;
  result.start = lattice.start;
  result.states.resize(lattice.num_states());
  const auto add_chain = [&](int from, int label, LatticeCost cost, const std::vector<int>& transitions,
                             int to) {
    const size_t length = std::max<size_t>(transitions.size(), 1);
    for (size_t i = 0; i < length; ++i) {
      const int next = i + 1 == length ? to : result.AddState();
      const int input = transitions.empty() ? kEpsilon : transitions[i];
      result.states[from].arcs.push_back(
          {input, std::exchange(label, kEpsilon), std::exchange(cost, {}), next});
      from = next;
    }
  };
  for (int s = 0; s < lattice.num_states(); ++s) {
    const CompactLattice::State& state = lattice.states[s];
    for (const auto& arc : state.arcs) add_chain(s, arc.label, arc.cost, arc.transitions, arc.next);
    if (state.final_transitions.empty()) {
      result.states[s].final_cost = state.final_cost;
    } else if (state.is_final()) {
      const int end = result.AddState();
      result.states[end].final_cost = {};
      add_chain(s, kEpsilon, state.final_cost, state.final_transitions, end);
    }
  }
  return result;
}

CompactLattice Compact(const Lattice& lattice) {
  std::vector<int> entering(lattice.num_states());
  for (const Lattice::State& state : lattice.states) {
    for (const Lattice::Arc& arc : state.arcs) ++entering[arc.next];
  }
  // Such a state is in the middle of a chain, which becomes one arc.
  const auto is_inner = [&](int s) {
    const Lattice::State& state = lattice.states[s];
    return s != lattice.start && entering[s] == 1 && !state.is_final() && state.arcs.size() == 1 &&
           state.arcs[0].output == kEpsilon;
  };

  CompactLattice result;
  result.start = lattice.start;
  result.states.resize(lattice.num_states());
  std::vector<int> new_number(lattice.num_states(), kNoState);
  for (int s = 0, kept = 0; s < lattice.num_states(); ++s) {
    if (is_inner(s)) continue;
    new_number[s] = kept++;
    result.states[s].final_cost = lattice.states[s].final_cost;
    for (const Lattice::Arc& first : lattice.states[s].arcs) {
      CompactLattice::Arc chain = {first.output, {}, {}, kNoState};
      for (const Lattice::Arc* arc = &first;; arc = lattice.states[arc->next].arcs.data()) {
        if (arc->input != kEpsilon) chain.transitions.push_back(arc->input);
        chain.cost = chain.cost + arc->cost;
        chain.next = arc->next;
        if (!is_inner(arc->next)) break;
      }
      result.states[s].arcs.push_back(std::move(chain));
    }
  }
  Renumber(result, new_number);
  return result;
}

}  // namespace jebena
