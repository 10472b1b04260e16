#include "decoder/rescore.h"

#include <algorithm>

#include "base/log.h"
#include "decoder/determinize_lattice.h"
#include "decoder/lattice_ops.h"
#include "wfst/index_map.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

bool IsDeterministic(const CompactLattice& lattice) {
  std::vector<int> labels;
  for (const CompactLattice::State& state : lattice.states) {
    labels = {kEpsilon};
    for (const CompactLattice::Arc& arc : state.arcs) labels.push_back(arc.label);
    std::ranges::sort(labels);
    if (std::ranges::adjacent_find(labels) != labels.end()) return false;
  }
  return true;
}

// The acoustic scale is not known here, so nothing is pruned unless memory runs out.
CompactLattice KeepBestAlignments(const CompactLattice& lattice) {
  constexpr float kWideBeam = 4096;
  constexpr int kMaxMem = 200000000;
  DeterminizedLattice result = DeterminizeWords(Expand(lattice), kWideBeam, kMaxMem);
  if (result.beam < kWideBeam)
    Warn("A lattice was cut to a beam of {:.3g} to fit in memory; run lattice-determinize-pruned first",
         result.beam);
  return std::move(result.lattice);
}

}  // namespace

CompactLattice Rescore(CompactLattice lattice, WordScorer& model, float scale) {
  if (scale == 0) return lattice;
  SortLattice(lattice);
  if (!IsDeterministic(lattice)) lattice = KeepBestAlignments(lattice);
  if (lattice.start == kNoState) return {};

  std::vector<std::pair<int, int>> pairs;  // A state of the lattice and one of the model.
  IndexMap numbers;
  const auto number = [&](int state, int history) {
    const int index = numbers.Insert(PairKey(state, history), static_cast<int>(pairs.size()));
    if (index == pairs.size()) pairs.emplace_back(state, history);
    return index;
  };
  CompactLattice result;
  result.start = number(lattice.start, model.Start());
  while (result.states.size() < pairs.size()) {
    const auto [s, history] = pairs[result.states.size()];
    const CompactLattice::State& from = lattice.states[s];
    CompactLattice::State& to = result.states.emplace_back();
    for (const CompactLattice::Arc& arc : from.arcs) {
      const WordScorer::Step step = model.Advance(history, arc.label);
      if (step.cost == kInfiniteCost) continue;
      to.arcs.push_back({arc.label, arc.cost + LatticeCost{scale * step.cost, 0}, arc.transitions,
                         number(arc.next, step.next)});
    }
    if (const float cost = from.is_final() ? model.FinalCost(history) : kInfiniteCost;
        cost != kInfiniteCost) {
      to.final_cost = from.final_cost + LatticeCost{scale * cost, 0};
      to.final_transitions = from.final_transitions;
    }
  }
  Connect(result);
  SortLattice(result);
  return result;
}

}  // namespace jebena
