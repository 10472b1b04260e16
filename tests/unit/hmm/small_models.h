// Topologies, trees and alignments that are small enough to check by eye.
#pragma once

#include "hmm/transition_model.h"
#include "hmm/tree_roots.h"

namespace jebena {

// Phone 1 has two states and may skip the second; phones 2 to 4 have three in a row.
inline Topology SmallTopology() {
  const Hmm skipping = {{0, 0, {{0, 0.5}, {1, 0.25}, {2, 0.25}}}, {1, 1, {{1, 0.5}, {2, 0.5}}}, {}};
  const Hmm straight = {
      {0, 0, {{0, 0.75}, {1, 0.25}}}, {1, 1, {{1, 0.75}, {2, 0.25}}}, {2, 2, {{2, 0.75}, {3, 0.25}}}, {}};
  return Topology({{{1}, skipping}, {{2, 3, 4}, straight}});
}

inline Topology SmallChainTopology() {
  return Topology({{{1, 2, 3, 4}, {{0, 1, {{0, 0.5}, {1, 0.5}}}, {}}}});
}

inline TransitionModel MonophoneModel(const Topology& topology) {
  return {MonophoneTree(topology), topology};
}

// In the plain order, with `frames` frames in each state.
inline std::vector<int> SteadyAlignment(const TransitionModel& model, const ContextDependency& tree,
                                        const std::vector<int>& phones, int frames) {
  std::vector<int> alignment;
  for (int i = 0; i < phones.size(); ++i) {
    const std::vector<int> window = ContextWindow(phones, i, tree.context_width(), tree.central_position());
    for (const int state : model.StatesInContext(tree, window)) {
      alignment.insert(alignment.end(), frames - 1, model.SelfLoopOf(state));
      alignment.push_back(model.Id(state, 1));
    }
  }
  return alignment;
}

}  // namespace jebena
