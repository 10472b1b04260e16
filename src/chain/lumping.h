// Makes a probabilistic acceptor smaller, deterministic or not.
#pragma once

#include "wfst/fst.h"

namespace jebena {

// Merges states that have the same future, and states that have the same past but for a factor, until there
// are none. Each sequence keeps its probability summed over paths (arcs that are within 0.1% count as equal),
// and if each state's probabilities summed to one they still do. The acceptor must be connected and have no
// epsilons.
//
// Let v(s) be the expected number of visits to s. A merged state leaves by the mixture of its members' arcs,
// weighted by v. That is right for a common future, where all members have the same arcs. It is right for a
// common past too: whatever has been read, the members' probabilities are then in the proportions of v.
Fst LumpStates(Fst fst);

}  // namespace jebena
