// The trial of tensors that are stored in bf16. Only plans make those, so it runs a graph.
#pragma once

#include "cuda/check/trial.h"
#include "engine/plan.h"

namespace jebena {

struct BlocksTrial {
  // A transformer's block and a gated one, forwards and backwards. The output and each gradient go into `t`.
  Plan Run(Trial& t) const;

  int dim, heads;
  std::vector<int> lengths;
  int64_t halves_from;
  size_t arena_limit = SIZE_MAX;
};

void TryStoredHalves(Trial& t);

}  // namespace jebena
