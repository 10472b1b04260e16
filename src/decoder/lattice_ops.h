// Scaling, pruning and best paths. Graph is Lattice or CompactLattice.
#pragma once

#include <vector>

#include "base/options.h"
#include "wfst/lattice.h"

namespace jebena {

// A linear map of the two costs.
struct LatticeScale {
  float graph = 1;
  float acoustic = 1;
  float acoustic_to_graph = 0;
  float graph_to_acoustic = 0;

  // --lm-scale and --acoustic-scale.
  void Register(Options& options);
  // Of a scale that does not mix the costs. Throws if it has a zero.
  LatticeScale Inverse() const;
  LatticeCost operator()(LatticeCost cost) const {
    if (cost.total() == kInfiniteCost) return LatticeCost::Infinite();
    return {graph * cost.graph + acoustic_to_graph * cost.acoustic,
            acoustic * cost.acoustic + graph_to_acoustic * cost.graph};
  }
};

// --acoustic-scale and its alternative, --inv-acoustic-scale.
struct AcousticScaleOptions {
  float scale = 1;
  float inverse = 1;

  void Register(Options& options);
  float Value() const;
};

template <class Graph>
void Scale(Graph& lattice, const LatticeScale& scale) {
  for (auto& state : lattice.states) {
    state.final_cost = scale(state.final_cost);
    for (auto& arc : state.arcs) arc.cost = scale(arc.cost);
  }
}

// Adds to the graph cost of each word.
void AddWordPenalty(CompactLattice& lattice, float penalty);

// Sorts topologically, and throws if there is a cycle.
template <class Graph>
void SortLattice(Graph& lattice);

// The least total cost from each state of a sorted lattice to its end.
template <class Graph>
std::vector<double> CostsToEnd(const Graph& lattice);

// Keeps the arcs of the paths within `beam` of the best. The result is sorted.
template <class Graph>
void Prune(Graph& lattice, float beam);

// The best path of a sorted lattice, were it scaled and then penalised; its costs stay as they are. It has no
// states if there is no path.
CompactLattice BestPath(const CompactLattice& lattice, const LatticeScale& scale = {},
                        float word_penalty = 0);

struct PathContents {
  std::vector<int> words;
  std::vector<int> transitions;
  LatticeCost cost;
};
// Of a result of BestPath.
PathContents ContentsOf(const CompactLattice& path);

// The number of frames before each state of a sorted, connected lattice, and then the number in all. Throws
// if paths disagree.
std::vector<int> StateTimes(const CompactLattice& lattice);

// How many arcs cover each frame.
std::vector<int> DepthPerFrame(CompactLattice lattice);

}  // namespace jebena
