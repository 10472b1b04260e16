// What one job of chain training needs, from shapes alone.
#pragma once

#include "nnet/optimizer.h"

namespace jebena {

// The value of --max-memory: an amount, or nothing for what is free.
struct MemoryLimit {
  static MemoryLimit Parse(const std::string& text);
  // With a GPU the limit is on its memory, and no more than is free there.
  static MemoryLimit For(const Device& device, const std::string& text);
  // "--max-memory is 700 MB".
  std::string ToString() const;

  int64_t bytes;
  bool given;
  bool of_gpu = false;
};

// Sizes are of resident memory, in bytes; with a GPU, of its memory.
struct MemoryPlan {
  int64_t fixed() const { return program + model + examples + scratch; }
  int64_t peak() const { return fixed() + activations + replay; }
  // What a job asks the launcher for.
  int64_t host_peak() const { return beside_gpu > 0 ? beside_gpu : peak(); }
  std::string ToString() const;
  // Turns a plan for the CPU into one for a GPU. The program, the examples and copies of the model stay on
  // the host.
  void MoveToGpu(const OwnMemory& gpu, int64_t model_on_gpu);

  int64_t program = 0;
  int64_t model = 0;     // With the optimiser's state.
  int64_t examples = 0;  // The minibatches in use, ready and being read.
  int64_t scratch = 0;
  int64_t activations = 0;
  int64_t replay = 0;      // For Device::AllowReplay, if there is room after all else.
  int64_t beside_gpu = 0;  // The host's memory, if the others are a GPU's.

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
