// From a lattice of word pieces to one of words.
#pragma once

#include "wfst/lattice.h"
#include "wfst/symbol_table.h"

namespace jebena {

bool HasPieces(const SymbolTable& symbols);

// The same paths, with an arc for each word; `words`, which may start empty, gains those that it lacks. Where
// the pieces combine into hundreds of words from one start, only the likeliest stay, by the lattice's total
// costs.
CompactLattice JoinPieces(CompactLattice lattice, const SymbolTable& pieces, SymbolTable& words);

}  // namespace jebena
