// The trials of sums over paths, on random graphs.
#pragma once

#include "cuda/check/trial.h"

namespace jebena {

void TryDenominator(Trial& t);
void TryNumerator(Trial& t);
void TryPathSums(Trial& t);

}  // namespace jebena
