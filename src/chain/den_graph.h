// The denominator of LF-MMI: an acceptor of all pdf sequences that a phone language model allows.
#pragma once

#include <vector>

#include "wfst/fst.h"

namespace jebena {

// A chunk may begin anywhere in an utterance, so it starts from the distribution over states averaged over
// the first 100 frames. Each state's arcs and final weight are scaled to sum to one, and so is each frame.
std::vector<float> DenominatorStartProbabilities(const Fst& den);

}  // namespace jebena
