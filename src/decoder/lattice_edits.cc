#include "decoder/lattice_edits.h"

#include <algorithm>
#include <cmath>

#include "decoder/lattice_ops.h"
#include "wfst/index_map.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

// Calls use(cost, transitions, next) for the arcs of a state, and for its end with kNoState.
template <class Use>
void ForEachWayOut(CompactLattice::State& state, const Use& use) {
  for (CompactLattice::Arc& arc : state.arcs) use(arc.cost, arc.transitions, arc.next);
  if (state.is_final()) use(state.final_cost, state.final_transitions, kNoState);
}

void ConnectAndSort(CompactLattice& lattice) {
  Connect(lattice);
  SortLattice(lattice);
}

}  // namespace

void PushLatticeCosts(CompactLattice& lattice) {
  ConnectAndSort(lattice);
  std::vector<LatticeCost> to_end(lattice.num_states(), LatticeCost::Infinite());
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    ForEachWayOut(lattice.states[s], [&](LatticeCost& cost, const auto&, int next) {
      if (next != kNoState) cost = cost + to_end[next];
      if (cost.total() < to_end[s].total()) to_end[s] = cost;
    });
    if (s != lattice.start)
      ForEachWayOut(lattice.states[s], [&](LatticeCost& cost, const auto&, int) { cost = cost - to_end[s]; });
  }
}

void PushTransitions(CompactLattice& lattice) {
  ConnectAndSort(lattice);
  std::vector<std::optional<std::vector<int>>> shared(lattice.num_states());
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    ForEachWayOut(lattice.states[s], [&](const LatticeCost&, std::vector<int>& ids, int next) {
      if (next != kNoState) ids.insert(ids.end(), shared[next]->begin(), shared[next]->end());
      if (!shared[s]) shared[s] = ids;
      shared[s]->erase(std::ranges::mismatch(*shared[s], ids).in1, shared[s]->end());
    });
    if (s == lattice.start) continue;
    ForEachWayOut(lattice.states[s], [&](const LatticeCost&, std::vector<int>& ids, int) {
      ids.erase(ids.begin(), ids.begin() + std::ssize(*shared[s]));
    });
  }
}

void LimitDepth(CompactLattice& lattice, int most) {
  if (most < 1) Fail("--max-arcs-per-frame must be at least 1");
  ConnectAndSort(lattice);
  if (lattice.start == kNoState) return;
  const std::vector<int> times = StateTimes(lattice);
  const std::vector<double> to_end = CostsToEnd(lattice);
  std::vector<double> from_start(lattice.num_states(), HUGE_VAL);
  from_start[lattice.start] = 0;
  // By frame: the cost of the best path through each arc.
  std::vector<std::vector<std::pair<double, CompactLattice::Arc*>>> crossing(times.back());
  for (int s = 0; s < lattice.num_states(); ++s) {
    for (CompactLattice::Arc& arc : lattice.states[s].arcs) {
      const double cost = from_start[s] + arc.cost.total();
      from_start[arc.next] = std::min(from_start[arc.next], cost);
      for (int t = times[s]; t < times[arc.next]; ++t)
        crossing[t].emplace_back(cost + to_end[arc.next], &arc);
    }
  }
  for (auto& arcs : crossing) {
    std::ranges::stable_sort(arcs, {}, [](const auto& entry) { return entry.first; });
    for (size_t i = most; i < arcs.size(); ++i) arcs[i].second->next = kNoState;
  }
  for (CompactLattice::State& state : lattice.states)
    std::erase_if(state.arcs, [](const CompactLattice::Arc& arc) { return arc.next == kNoState; });
  Connect(lattice);
}

void AddTransitionCosts(const TransitionModel& model, float transition_scale, float self_loop_scale,
                        CompactLattice& lattice) {
  for (CompactLattice::State& state : lattice.states) {
    ForEachWayOut(state, [&](LatticeCost& cost, const std::vector<int>& ids, int) {
      model.CheckIds(ids);
      for (const int id : ids) cost.graph -= model.ScaledLogProb(id, transition_scale, self_loop_scale);
    });
  }
}

std::vector<int> PhonesEndingIn(const TransitionModel& model, std::span<const int> transitions) {
  model.CheckIds(transitions);
  std::vector<int> phones;
  for (const int id : transitions) {
    if (model.IsFinal(id)) phones.push_back(model.Phone(id));
  }
  return phones;
}

CompactLattice WithPhones(const TransitionModel& model, CompactLattice lattice, bool for_words) {
  if (!for_words) {
    for (CompactLattice::State& state : lattice.states)
      ForEachWayOut(
          state, [&](const LatticeCost&, std::vector<int>& ids, int) { ids = PhonesEndingIn(model, ids); });
    return lattice;
  }
  Lattice frames = Expand(lattice);
  for (Lattice::State& state : frames.states) {
    for (Lattice::Arc& arc : state.arcs) {
      if (arc.input != kEpsilon) model.CheckId(arc.input);
      const bool begins =
          arc.input != kEpsilon && model.HmmStateOf(arc.input) == 0 && !model.IsSelfLoop(arc.input);
      arc.output = begins ? model.Phone(arc.input) : kEpsilon;
    }
  }
  return Compact(frames);
}

Lattice SortedByInput(Lattice lattice) {
  for (Lattice::State& state : lattice.states) std::ranges::stable_sort(state.arcs, {}, &Lattice::Arc::input);
  return lattice;
}

Lattice SortedByInput(const Fst& fst) {
  Lattice lattice{fst.start, {}};
  for (const Fst::State& state : fst.states) {
    Lattice::State& copy = lattice.states.emplace_back();
    if (state.is_final()) copy.final_cost = {state.final_cost, 0};
    for (const Arc& arc : state.arcs) copy.arcs.push_back({arc.input, arc.output, {arc.cost, 0}, arc.next});
  }
  return SortedByInput(std::move(lattice));
}

// Between two words, the first takes its epsilons before the second does, so that each path is made once.
Lattice ComposeLattices(const Lattice& first, const Lattice& second, int fallback) {
  if (first.start == kNoState || second.start == kNoState) return {};
  struct Pair {
    int first, second;
    bool second_has_moved;
  };
  std::vector<Pair> pairs;
  IndexMap numbers;
  const auto number = [&](Pair pair) {
    const int index = numbers.Insert(PairKey(pair.first, pair.second_has_moved ? ~pair.second : pair.second),
                                     static_cast<int>(pairs.size()));
    if (index == pairs.size()) pairs.push_back(pair);
    return index;
  };
  const auto arcs_with = [&](int state, int input) {
    const std::vector<Lattice::Arc>& arcs = second.states[state].arcs;
    return std::span(std::ranges::lower_bound(arcs, input, {}, &Lattice::Arc::input),
                     std::ranges::upper_bound(arcs, input, {}, &Lattice::Arc::input));
  };
  // The first state from there on that is wanted, or the last.
  const auto fall_back = [&](int state, const auto& is_wanted) {
    LatticeCost cost;
    for (int steps = 0; !is_wanted(state) && !arcs_with(state, fallback).empty(); ++steps) {
      if (steps > second.num_states()) Fail("the arcs of --phi-label form a cycle");
      const Lattice::Arc& arc = arcs_with(state, fallback)[0];
      cost = cost + arc.cost, state = arc.next;
    }
    return std::pair(state, cost);
  };
  Lattice result{number({first.start, second.start, false}), {}};
  while (result.states.size() < pairs.size()) {
    const Pair from = pairs[result.states.size()];
    Lattice::State& state = result.states.emplace_back();
    bool meets_a_word = first.states[from.first].is_final();
    for (const Lattice::Arc& arc : first.states[from.first].arcs) {
      if (arc.output == kEpsilon) {
        if (!from.second_has_moved)
          state.arcs.push_back({arc.input, kEpsilon, arc.cost, number({arc.next, from.second, false})});
        continue;
      }
      meets_a_word = true;
      const auto [place, cost] =
          fall_back(from.second, [&](int s) { return !arcs_with(s, arc.output).empty(); });
      for (const Lattice::Arc& match : arcs_with(place, arc.output))
        state.arcs.push_back(
            {arc.input, match.output, arc.cost + cost + match.cost, number({arc.next, match.next, false})});
    }
    if (!meets_a_word) continue;
    for (const Lattice::Arc& arc : arcs_with(from.second, kEpsilon))
      state.arcs.push_back({kEpsilon, arc.output, arc.cost, number({from.first, arc.next, true})});
    const auto [last, cost] = fall_back(from.second, [&](int s) { return second.states[s].is_final(); });
    state.final_cost = first.states[from.first].final_cost + cost + second.states[last].final_cost;
  }
  Connect(result);
  return result;
}

}  // namespace jebena
