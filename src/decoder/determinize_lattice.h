// Pruned lattice determinisation (Povey et al., "Generating exact lattices in the WFST framework", 2012).
#pragma once

#include "wfst/lattice.h"

namespace jebena {

class TransitionModel;

struct DeterminizedLattice {
  CompactLattice lattice;  // Connected and topologically sorted.
  float beam;              // Less than was asked for if a limit was reached.
};

// One path for each word sequence within `beam` of the best, with the cost and the transition ids of its best
// alignment. `max_mem` bounds the bytes of the result and its states' subsets, if it is positive; the
// scratch space may take eight times as much. If `most_arcs` is positive, the beam narrows until the input
// has no more, and the time is at most in proportion to that number.
DeterminizedLattice DeterminizeWords(Lattice lattice, float beam, int max_mem, int64_t most_arcs = 0);

// The same for each sequence of words and phones, so that pronunciations and optional silences stay apart.
// Only the words are labelled in the result.
DeterminizedLattice DeterminizePhones(Lattice lattice, const TransitionModel& model, float beam, int max_mem);

}  // namespace jebena
