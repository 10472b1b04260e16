// The memory of a chain job.
#pragma once

#include "train/memory_plan.h"

namespace jebena {

// For one shape of minibatch. Throws, stating the floor, if it does not fit.
MemoryPlan PlanChainMemory(const Device& device, const Graph& graph, const DenominatorGraph& denominator,
                           const Request& request, const OptimizerOptions& optimizer,
                           const MemoryLimit& limit, int64_t least_fixed);
std::string ChainMemoryInWords(const MemoryPlan& plan);

}  // namespace jebena
