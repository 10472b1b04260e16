#include "decoder/lattice_ops.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "wfst/structure.h"

namespace jebena {

void LatticeScale::Register(Options& options) {
  options.Add("lm-scale", &graph, "The weight of graph costs");
  options.Add("acoustic-scale", &acoustic, "The weight of acoustic costs");
}

LatticeScale LatticeScale::Inverse() const {
  if (graph == 0 || acoustic == 0) Fail("a scale of zero cannot be undone; give a small one");
  return {1 / graph, 1 / acoustic};
}

void AcousticScaleOptions::Register(Options& options) {
  options.Add("acoustic-scale", &scale, "The weight of acoustic costs");
  options.Add("inv-acoustic-scale", &inverse, "The same, given as its inverse: the language model weight");
}

float AcousticScaleOptions::Value() const {
  if (scale != 1 && inverse != 1) Fail("give --acoustic-scale or --inv-acoustic-scale, not both");
  if (inverse == 0) Fail("--inv-acoustic-scale cannot be 0");
  return scale / inverse;
}

void AddWordPenalty(CompactLattice& lattice, float penalty) {
  for (CompactLattice::State& state : lattice.states) {
    for (CompactLattice::Arc& arc : state.arcs) arc.cost.graph += arc.label == kEpsilon ? 0 : penalty;
  }
}

template <class Graph>
void SortLattice(Graph& lattice) {
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
}

template <class Graph>
std::vector<double> CostsToEnd(const Graph& lattice) {
  std::vector<double> costs(lattice.num_states());
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    costs[s] = lattice.states[s].final_cost.total();
    for (const auto& arc : lattice.states[s].arcs)
      costs[s] = std::min(costs[s], arc.cost.total() + costs[arc.next]);
  }
  return costs;
}

template <class Graph>
void Prune(Graph& lattice, float beam) {
  if (!(beam > 0)) Fail("the beam must be positive, not {}", beam);
  if (lattice.start == kNoState) return;
  SortLattice(lattice);
  const std::vector<double> to_end = CostsToEnd(lattice);
  const double cutoff = to_end[lattice.start] + beam;
  std::vector<double> from_start(lattice.num_states(), HUGE_VAL);
  from_start[lattice.start] = 0;
  for (int s = 0; s < lattice.num_states(); ++s) {
    auto& state = lattice.states[s];
    if (from_start[s] + state.final_cost.total() > cutoff) {
      state.final_cost = LatticeCost::Infinite();
      if constexpr (std::is_same_v<Graph, CompactLattice>) state.final_transitions.clear();
    }
    std::erase_if(state.arcs, [&](const auto& arc) {
      return from_start[s] + arc.cost.total() + to_end[arc.next] > cutoff;
    });
    for (const auto& arc : state.arcs) {
      from_start[arc.next] = std::min(from_start[arc.next], from_start[s] + arc.cost.total());
    }
  }
  Connect(lattice);
}

CompactLattice BestPath(const CompactLattice& lattice, const LatticeScale& scale, float word_penalty) {
  std::vector<double> to_end(lattice.num_states());
  std::vector<const CompactLattice::Arc*> best_arc(lattice.num_states());  // Null where it is best to stop.
  for (int s = lattice.num_states() - 1; s >= 0; --s) {
    to_end[s] = scale(lattice.states[s].final_cost).total();
    for (const CompactLattice::Arc& arc : lattice.states[s].arcs) {
      JEBENA_CHECK(arc.next > s);
      const double cost =
          to_end[arc.next] + scale(arc.cost).total() + (arc.label == kEpsilon ? 0 : word_penalty);
      if (cost >= to_end[s]) continue;
      to_end[s] = cost;
      best_arc[s] = &arc;
    }
  }
  CompactLattice path;
  if (lattice.start == kNoState || to_end[lattice.start] == HUGE_VAL) return path;
  path.start = 0;
  int s = lattice.start;
  for (; best_arc[s]; s = best_arc[s]->next) {
    path.states.emplace_back().arcs = {*best_arc[s]};
    path.states.back().arcs[0].next = path.num_states();
  }
  path.states.push_back({{}, lattice.states[s].final_cost, lattice.states[s].final_transitions});
  return path;
}

PathContents ContentsOf(const CompactLattice& path) {
  PathContents contents;
  const auto add = [&](LatticeCost cost, const std::vector<int>& transitions) {
    contents.cost = contents.cost + cost;
    contents.transitions.insert(contents.transitions.end(), transitions.begin(), transitions.end());
  };
  for (const CompactLattice::State& state : path.states) {
    if (state.is_final()) add(state.final_cost, state.final_transitions);
    for (const CompactLattice::Arc& arc : state.arcs) {
      add(arc.cost, arc.transitions);
      if (arc.label != kEpsilon) contents.words.push_back(arc.label);
    }
  }
  return contents;
}

std::vector<int> StateTimes(const CompactLattice& lattice) {
  constexpr int kUnknown = -1;
  std::vector<int> times(lattice.num_states() + 1, kUnknown);
  times[std::max(lattice.start, 0)] = 0;
  for (int s = 0; s < lattice.num_states(); ++s) {
    const auto arrive = [&](int next, const std::vector<int>& transitions) {
      const int time = times[s] + static_cast<int>(transitions.size());
      if (times[next] != kUnknown && times[next] != time)
        Fail("the lattice has paths of {} and of {} frames to one place", times[next], time);
      times[next] = time;
    };
    const CompactLattice::State& state = lattice.states[s];
    for (const CompactLattice::Arc& arc : state.arcs) arrive(arc.next, arc.transitions);
    if (state.is_final()) arrive(lattice.num_states(), state.final_transitions);
  }
  return times;
}

std::vector<int> DepthPerFrame(CompactLattice lattice) {
  Connect(lattice);
  SortLattice(lattice);
  const std::vector<int> times = StateTimes(lattice);
  std::vector<int> depths(times.back());
  for (int s = 0; s < lattice.num_states(); ++s) {
    const auto cover = [&](const std::vector<int>& transitions) {
      for (size_t t = 0; t < transitions.size(); ++t) ++depths[times[s] + t];
    };
    for (const CompactLattice::Arc& arc : lattice.states[s].arcs) cover(arc.transitions);
    if (lattice.states[s].is_final()) cover(lattice.states[s].final_transitions);
  }
  return depths;
}

template void SortLattice(Lattice&);
template void SortLattice(CompactLattice&);
template std::vector<double> CostsToEnd(const Lattice&);
template std::vector<double> CostsToEnd(const CompactLattice&);
template void Prune(Lattice&, float);
template void Prune(CompactLattice&, float);

}  // namespace jebena
