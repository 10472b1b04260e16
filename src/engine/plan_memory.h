// Where a plan's matrices lie in the arena, and which are computed twice to make the arena smaller.
#pragma once

#include "device/device.h"
#include "engine/plan.h"

namespace jebena {

// Orders the backward pass and gives every value its offsets. Two matrices share memory if they are never
// needed at the same time.
void AssignMemory(Plan& plan);

// Marks values for recomputation, those that save the most for the least work first, until the arena is
// within the limit. If it cannot be, returns false and leaves the smallest plan found. No result changes by a
// bit.
bool FitArena(Plan& plan, size_t limit_floats);
// So too; but on a CPU, a large plan gives up what little work brings back even if it fits. That is a third
// of its memory or so, for 3% more work.
bool EconomizeArena(Plan& plan, size_t limit_floats, const Device& device);

// The floating-point operations of the plan, with passes over memory counted at what they cost beside them.
double PlanWork(const Plan& plan);

}  // namespace jebena
