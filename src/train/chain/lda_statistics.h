// Statistics for the fixed transform in front of a chain network.
#pragma once

#include <optional>

#include "chain/example.h"
#include "engine/engine.h"
#include "gmm/lda.h"

namespace jebena {

// The vectors are the engine's output. Their classes are the pdfs of the numerator, weighted by the
// posteriors that its graph gives without any acoustic scores. The first example sets the size of `stats`.
void AccumulateLda(const ChainExample& example, Engine& engine, std::optional<LdaStats>& stats);

}  // namespace jebena
