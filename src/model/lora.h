// LoRA (Hu et al., 2021): a matrix W stays frozen, and W + B A is trained through the narrow A and B. Those
// need little memory for gradients and the optimiser, and W's gradient is never computed.
#pragma once

#include "model/network.h"

namespace jebena {

// Freezes every parameter. Attention's queries and values, unless they were frozen already, get an A and a B
// of zeros.
void AddLora(int rank, int seed, std::span<Component> components);
// Adds each B A to its W, and removes the two.
void MergeLora(Network& network);

}  // namespace jebena
