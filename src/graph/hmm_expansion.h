// From phones in context to transition ids: composition with H, and the self-loops that H leaves out.
#pragma once

#include "graph/context.h"
#include "hmm/transition_model.h"

namespace jebena {

// Replaces each window with its HMM, without self-loops. An input label l that is no window becomes
// model.num_ids() + l.
Fst ExpandHmms(const ContextFst& graph, const ContextDependency& tree, const TransitionModel& model,
               float transition_scale);

// H itself, for composition by other programs: from transition ids to the numbers of the labels.
struct HmmTransducer {
  Fst fst;
  // The inputs that stand for the labels that are no windows. They follow the transition ids.
  std::vector<int> disambig;
};
HmmTransducer MakeHmmTransducer(const ContextLabels& labels, const ContextDependency& tree,
                                const TransitionModel& model, float transition_scale);

// Puts each HMM state's self-loop after the transition that leaves the state (Kaldi's --reorder=true), and
// charges that transition for not looping.
void AddSelfLoops(Fst& fst, const TransitionModel& model, float self_loop_scale);
// The inputs listed in `disambig` are no transition ids, and take no frame.
void AddSelfLoops(Fst& fst, const TransitionModel& model, float self_loop_scale, std::vector<int> disambig);

}  // namespace jebena
