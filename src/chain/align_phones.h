// Moves the boundaries of a lattice's arcs to those of its phones.
#pragma once

#include "hmm/transition_model.h"
#include "wfst/lattice.h"

namespace jebena {

struct PhoneAlignedLattice {
  CompactLattice lattice;
  // False if a path stops inside a phone, as after a partial decoding. That part has an arc all the same.
  bool complete = true;
};

// The same paths, with one phone's transition ids on each arc. Labels are the phones if `label_with_phones`.
// Otherwise a word goes on the first phone that is free for it, or on an arc without frames at the end.
// `reordered` says that self-loops follow the transition out of their state.
PhoneAlignedLattice AlignPhones(CompactLattice lattice, const TransitionModel& model, bool reordered,
                                bool label_with_phones);

}  // namespace jebena
