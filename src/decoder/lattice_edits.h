// Changes to a lattice that keep its paths, or some of them.
#pragma once

#include "hmm/transition_model.h"
#include "wfst/lattice.h"

namespace jebena {

// So that the best way on from each state but the start is free.
void PushLatticeCosts(CompactLattice& lattice);
// So that no state but the start has frames with which all its paths begin.
void PushTransitions(CompactLattice& lattice);

// Removes the arcs that are not among the best `most` at each of their frames.
void LimitDepth(CompactLattice& lattice, int most);

void AddTransitionCosts(const TransitionModel& model, float transition_scale, float self_loop_scale,
                        CompactLattice& lattice);

// The phones that end among these frames.
std::vector<int> PhonesEndingIn(const TransitionModel& model, std::span<const int> transitions);
// With phones in place of the words, or else of the transition ids.
CompactLattice WithPhones(const TransitionModel& model, CompactLattice lattice, bool for_words);

// Matches the words of the first with the inputs of the second, whose arcs must be sorted by those. An arc
// with the input `fallback` is taken only if no other fits.
Lattice ComposeLattices(const Lattice& first, const Lattice& second, int fallback);
// For that: with sorted arcs, and an FST's costs as those of the graph.
Lattice SortedByInput(Lattice lattice);
Lattice SortedByInput(const Fst& fst);

}  // namespace jebena
