// Training graphs are compiled once, without transition probabilities, and get the current ones when used.
#pragma once

#include "hmm/transition_model.h"
#include "wfst/fst.h"

namespace jebena {

// Throws if an input label is neither epsilon nor one of the model's transition ids.
inline void AddTransitionCosts(const TransitionModel& model, float transition_scale, float self_loop_scale,
                               Fst& graph) {
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) {
      if (arc.input == kEpsilon) continue;
      model.CheckId(arc.input);
      arc.cost -= model.ScaledLogProb(arc.input, transition_scale, self_loop_scale);
    }
  }
}

}  // namespace jebena
