// Moves the boundaries between a lattice's arcs, as to those of its phones or words.
#pragma once

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "wfst/lattice.h"

namespace jebena {

// What has been read along a path and is on no arc yet.
struct Unplaced {
  std::span<const int> transitions, words;
  bool at_end;  // Nothing more will come.
};

// The next arc takes the first `frames` transitions, and perhaps the first word.
struct Cut {
  int label;
  size_t frames;
  bool takes_word;
};

// The same paths, sorted. `cut` is never given nothing; it returns nothing if it must see more, which it may
// not at the end. The result has no states if it would have more than `max_states`, when that is positive.
CompactLattice Recut(CompactLattice lattice, FunctionRef<std::optional<Cut>(const Unplaced&)> cut,
                     int64_t max_states = 0);
// The same where there may be several ways to cut, or none, which ends the path.
using Cuts = std::vector<Cut>;
CompactLattice RecutEveryWay(CompactLattice lattice, FunctionRef<std::optional<Cuts>(const Unplaced&)> cuts,
                             int64_t max_states = 0);

}  // namespace jebena
