#pragma once

#include "engine/plan.h"

namespace jebena {

// Of its passes, with what they recompute. The graph is the one that was planned.
Work WorkOfPlan(const Graph& graph, const Plan& plan);

}  // namespace jebena
