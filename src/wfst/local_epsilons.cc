// An arc can be joined with the arcs that follow it, at no growth, if it is the only way into their state or
// if there is only one of them. Two arcs join if they do not both have an input, nor both an output.
#include <algorithm>
#include <utility>

#include "wfst/algorithms.h"

namespace jebena {
namespace {

bool CanJoin(const Arc& first, const Arc& second) {
  return (first.input == kEpsilon || second.input == kEpsilon) &&
         (first.output == kEpsilon || second.output == kEpsilon);
}

Arc Joined(const Arc& first, const Arc& second) {
  return {first.input + second.input, first.output + second.output, first.cost + second.cost, second.next};
}

// Replaces arc `index` of state `s` with its continuations, if that is possible.
bool Bypass(Fst& fst, int s, size_t index, std::vector<int>& entering) {
  Fst::State& from = fst.states[s];
  const Arc arc = from.arcs[index];
  Fst::State& middle = fst.states[arc.next];
  if (arc.next == s) return false;
  if (entering[arc.next] > 1 && middle.arcs.size() + middle.is_final() > 1) return false;
  if (middle.is_final() && (arc.input != kEpsilon || arc.output != kEpsilon || from.is_final())) return false;
  if (!std::ranges::all_of(middle.arcs, [&](const Arc& second) { return CanJoin(arc, second); }))
    return false;

  from.arcs[index] = from.arcs.back();
  from.arcs.pop_back();
  if (middle.is_final()) from.final_cost = arc.cost + middle.final_cost;
  const bool middle_goes = --entering[arc.next] == 0;
  for (const Arc& second : middle.arcs) {
    from.arcs.push_back(Joined(arc, second));
    if (!middle_goes) ++entering[second.next];
  }
  if (middle_goes) middle = {};
  return true;
}

}  // namespace

void RemoveEpsilonsLocally(Fst& fst) {
  Connect(fst);
  if (fst.start == kNoState) return;
  std::vector<int> entering(fst.num_states());
  ++entering[fst.start];
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) ++entering[arc.next];
  }
  for (int s = 0; s < fst.num_states(); ++s) {
    for (size_t index = 0; index < fst.states[s].arcs.size();) {
      if (!Bypass(fst, s, index, entering)) ++index;
    }
  }
  Connect(fst);
}

}  // namespace jebena
