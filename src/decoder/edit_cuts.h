// Cuts two long texts into short pairs whose edit distances add up to that of the whole.
//
// Hirschberg's method halves the one text, and finds where a best alignment crosses the other from the last
// rows of two tables of distances. Those come 64 cells at a time (Myers, "A fast bit-vector algorithm for
// approximate string matching", 1999). A cell is left out if its distance, with the least that the rest must
// cost, is too high. The rest costs an edit for each of its seeds, short disjoint runs, that the other text
// has nowhere (Groot Koerkamp and Ivanov, "Exact global alignment using A* with chaining seed heuristic and
// match pruning", 2024). So the time is nearly linear where errors lie apart, and grows with their number
// where not.
#pragma once

#include <span>

#include "base/function_ref.h"

namespace jebena {

// Numbered from 0.
using Symbols = std::span<const int>;

// Calls `use` for the pairs in order, which are parts of the two spans. Texts of usual lengths stay whole.
void ForEachShortPair(Symbols a, Symbols b, FunctionRef<void(Symbols, Symbols)> use);

}  // namespace jebena
