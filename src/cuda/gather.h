#pragma once

#include "cuda/queue.h"
#include "device/operands.h"

namespace jebena::gpu {

// Copies the rows phase, phase + step, ... of the matrix that the blocks make up. The phase is below the
// step.
void Gather(Queue& queue, std::span<const Block> blocks, MatrixView y, int phase = 0, int step = 1);

}  // namespace jebena::gpu
