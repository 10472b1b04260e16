// From phones to frames: the step that the numerator and the denominator have in common.
#pragma once

#include "hmm/transition_model.h"
#include "wfst/fst.h"

namespace jebena {

// Turns an acceptor of phones into one of transition ids, with self-loops in the reordered position. Neither
// has epsilons. If the phones' probabilities sum to one in each state, so do those of the result
// `with_transition_costs`.
Fst ExpandPhones(const Fst& phones, const ContextDependency& tree, const TransitionModel& model,
                 bool with_transition_costs);

// Transition ids become pdf + 1.
void RelabelWithPdfs(const TransitionModel& model, Fst& fst);

}  // namespace jebena
