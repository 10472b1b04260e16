// Algorithms on transducers. Costs add along a path; paths combine by minimum unless a semiring is given.
#pragma once

#include <optional>
#include <vector>

#include "wfst/fst.h"
#include "wfst/structure.h"

namespace jebena {

enum class Side { kInput, kOutput };
// How the costs of alternative paths combine: by minimum, or by adding their probabilities.
enum class Semiring { kTropical, kLog };

// Costs that differ by less are taken as equal.
constexpr float kCostTolerance = 1.0F / 1024;

// Stable, by the label on that side and then by the other.
void SortArcs(Fst& fst, Side side);
// Copies the labels of that side to the other.
void Project(Fst& fst, Side side);
// Replaces these labels with epsilon; or, with a penalty, adds that to the cost of their arcs. An infinite
// penalty removes the arcs, and connects.
void EraseLabels(Fst& fst, Side side, std::vector<int> labels, std::optional<float> penalty = std::nullopt);
// Adds a loop inputs[i]:outputs[i], for each i, to the states that are final or have an arc with an output:
// the states of a lexicon at which the grammar may back off.
void AddLoopsBeforeOutputs(Fst& fst, const std::vector<int>& inputs, const std::vector<int>& outputs);

// The operands need not be sorted. The result is connected.
Fst Compose(const Fst& left, const Fst& right);

// Removes input epsilons and determinises in one pass; costs and outputs come as early as they can. An arc
// that has to emit several outputs becomes a chain with input epsilons. Throws if one input has two outputs,
// or if the result grows past `max_states` (when that is positive).
Fst Determinize(const Fst& fst, Semiring semiring = Semiring::kTropical, int max_states = -1);
Fst Determinize(const Fst& fst, Semiring semiring, int max_states, float tolerance);

// Merges states with the same future, taking an arc's labels and cost (rounded to a multiple of `tolerance`)
// as one symbol. Nothing is pushed, and the FST need not be deterministic.
void MinimizeEncoded(Fst& fst, float tolerance = kCostTolerance);

// Removes all arcs with epsilon on both sides, and connects.
void RemoveEpsilons(Fst& fst);
// Removes those epsilons that can go without adding arcs or states, and connects. Every path keeps its cost
// and no two paths become one, so this is right in either semiring.
void RemoveEpsilonsLocally(Fst& fst);

// Moves costs towards the start, so that from each other state the cheapest way to the end is free.
void PushCosts(Fst& fst);
// Moves costs, keeping each path's total, so that every state's probabilities (the final one included) have
// the same sum, to within a factor of exp(tolerance). Works even if the paths' total probability is infinite.
// The FST must be connected.
void PushSpecial(Fst& fst, float tolerance = kCostTolerance);

// Over all states, the extremes of the combined cost of a state's arcs and its final cost. Both are 0 in a
// stochastic FST, and in one without states.
struct CostRange {
  float highest, lowest;
};
CostRange StateCostRange(const Fst& fst, Semiring semiring);

}  // namespace jebena
