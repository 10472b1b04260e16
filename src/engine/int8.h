// Inference with weights of a byte each.
#pragma once

#include "engine/graph.h"

namespace jebena {

// Marks the parameters that gain from it, and returns how many numbers they have.
int64_t ChooseInt8(const Graph& graph);

// On a CPU, packs the marked parameters and frees their floats: the graph then serves only for inference. The
// other products are rounded too, if that is faster and no precision was asked for.
Graph WithInt8Packed(Graph graph, Device& device);

}  // namespace jebena
