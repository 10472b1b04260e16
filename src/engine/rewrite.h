// Makes a graph ready for one request.
#pragma once

#include "engine/graph.h"
#include "engine/request.h"

namespace jebena {

// The result has the request's outputs, in its order, and no node that they do not need. It has no op that
// does nothing in the mode; and unless the request forbids it, wherever nothing else reads what lies between,
//   two ops are one, if the second knows how;
//   an op that reads terms takes those of the sum before it, so that splicing copies nothing;
//   an op that can add a term takes the other term of the sum after it.
// Only its nodes and outputs are set.
Graph Rewritten(const Graph& graph, const Request& request);

}  // namespace jebena
