// The memory and time of a chain job.
#pragma once

#include "train/memory_plan.h"

namespace jebena {

struct ChainPlan : MemoryPlan {
  double seconds = 0;  // Of a step, on average over a job of so many `steps`.
};

// For one shape of minibatch. Throws, stating the floor, if it does not fit.
ChainPlan PlanChainStep(const Device& device, const Graph& graph, const DenominatorGraph& denominator,
                        const Request& request, const OptimizerOptions& optimizer, const MemoryLimit& limit,
                        int64_t least_fixed, double steps = 100);
std::string ChainMemoryInWords(const ChainPlan& plan);

}  // namespace jebena
