// Chain examples as the inputs of a network.
#pragma once

#include "criteria/lfmmi.h"
#include "engine/engine.h"
#include "engine/extent.h"

namespace jebena {

// At the example's frames, and with all of its context if the graph can use that. The outputs are left to be
// named.
Request RequestFor(const Reach& reach, const ChainExample& example, Mode mode);
// The rows that the plan needs, in the order and the layouts of its inputs.
std::vector<Matrix> InputsFor(const Plan& plan, const ChainExample& example);
void SetInputs(std::span<const Matrix> inputs, Computation& computation);
// Runs the network as far as those outputs.
Computation& RunExample(const ChainExample& example, Mode mode, std::vector<std::string> outputs,
                        Engine& engine);
Score ScoreExample(const ChainExample& example, Mode mode, Lfmmi& criterion, Engine& engine);

}  // namespace jebena
