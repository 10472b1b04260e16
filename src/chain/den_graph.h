// The denominator of LF-MMI: an acceptor of all pdf sequences that a phone language model allows.
#pragma once

#include <vector>

#include "hmm/transition_model.h"
#include "wfst/fst.h"

namespace jebena {

// Labels are pdf + 1, and there are no epsilons.
Fst MakeDenominatorFst(const Fst& phone_lm, const ContextDependency& tree, const TransitionModel& model);

// The denominator as a chunk sees it: it starts with DenominatorStartProbabilities and may end anywhere.
Fst MakeNormalizationFst(const Fst& den);

// A chunk may begin anywhere in an utterance, so it starts from the distribution over states averaged over
// the first 100 frames. Each state's arcs and final weight are scaled to sum to one, and so is each frame.
std::vector<float> DenominatorStartProbabilities(const Fst& den);

}  // namespace jebena
