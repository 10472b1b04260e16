// What one job of chain training needs, from shapes alone.
#pragma once

#include "nnet/optimizer.h"

namespace jebena {

// The value of --max-memory: an amount, or nothing for what is free.
struct MemoryLimit {
  static MemoryLimit Parse(const std::string& text);

  int64_t bytes;
  bool given;
};

// Sizes are of resident memory, in bytes.
struct MemoryPlan {
  int64_t fixed() const { return program + model + examples + scratch; }
  int64_t peak() const { return fixed() + activations; }
  std::string ToString() const;

  int64_t program = 0;
  int64_t model = 0;     // With the optimiser's state.
  int64_t examples = 0;  // The minibatches in use, ready and being read.
  int64_t scratch = 0;
  int64_t activations = 0;

  int sequences = 0, frames = 0;
  double recomputed_share = 0;  // Extra work, as a share of the work without recomputation.
  double seconds_per_step = 0;
};

// Recomputes activations if the limit demands it. The minibatch is never split, so the limit changes no
// result. Throws, stating the floor, if nothing fits. `least_fixed` is what earlier shapes have already
// claimed.
MemoryPlan PlanMemory(const Device& device, const Network& network, const DenominatorGraph& denominator,
                      const Request& request, const OptimizerOptions& optimizer, const MemoryLimit& limit,
                      int64_t least_fixed = 0);

}  // namespace jebena
