// Algorithms that look only at the shape of a graph. Graph is Fst, Lattice or CompactLattice.
#pragma once

#include <vector>

#include "wfst/fst.h"

namespace jebena {

// Removes the states that are on no path from the start to a final state; the others keep their order.
// If there is no such path, the graph is left without states.
template <class Graph>
void Connect(Graph& graph);

// Renumbers the states so that every arc leads to a higher number, unless they already do. False, with no
// change, if there is a cycle.
template <class Graph>
[[nodiscard]] bool TopSort(Graph& graph);

// State s becomes new_number[s]; those given kNoState go, with the arcs that enter them.
template <class Graph>
void Renumber(Graph& graph, const std::vector<int>& new_number);

}  // namespace jebena
