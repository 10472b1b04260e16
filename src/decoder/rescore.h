// Language model rescoring.
#pragma once

#include "lm/word_scorer.h"
#include "wfst/lattice.h"

namespace jebena {

// Adds `scale` times the cost of each path's words to its graph cost, splitting states where the model tells
// their histories apart. Paths that the model refuses go. The result is sorted, with one path for each word
// sequence.
CompactLattice Rescore(CompactLattice lattice, WordScorer& model, float scale);

}  // namespace jebena
