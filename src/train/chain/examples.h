// Chain examples as the inputs of a network.
#pragma once

#include "criteria/lfmmi.h"
#include "engine/engine.h"

namespace jebena {

// At the example's frames, and with all of its context if the graph can use that. The outputs are left to be
// named.
Request RequestFor(const Graph& graph, const ChainExample& example, Mode mode);
// Uploads the rows of the example's inputs that the computation needs.
void SetInputs(const ChainExample& example, Computation& computation);
// Runs the network as far as those outputs.
Computation& RunExample(const ChainExample& example, Mode mode, std::vector<std::string> outputs,
                        Engine& engine);
Score ScoreExample(const ChainExample& example, Mode mode, Lfmmi& criterion, Engine& engine);

}  // namespace jebena
