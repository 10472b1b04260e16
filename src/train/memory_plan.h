// What one job of any training needs, from shapes alone.
#pragma once

#include "optim/optimizer.h"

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
  size_t ArenaLimit(const MemoryLimit& limit) const {
    return std::max<int64_t>(limit.bytes - fixed(), 0) / sizeof(float);
  }
  // "(activations 1 MB, ...)", and what follows from a GPU and from recomputing.
  std::string Parts() const;

  int64_t program = 0;
  int64_t model = 0;     // With the optimiser's state.
  int64_t examples = 0;  // The batches in use, ready and being read.
  int64_t scratch = 0;
  int64_t activations = 0;
  int64_t replay = 0;      // For Device::AllowReplay, if there is room after all else.
  int64_t beside_gpu = 0;  // The host's memory, if the others are a GPU's.

  Request largest = {};         // The one whose activations those are.
  double recomputed_share = 0;  // Its extra work, as a share of the work without recomputation.
  Work passes = {};             // Its forward and backward passes.
};

// What a job holds beside its network and optimiser, in bytes.
struct Workload {
  int64_t program = 0;  // Code, thread stacks, buffers and the allocator's slack.
  int model_copies = 1;
  int copies_at_start = 0;  // More of them, which are gone before the optimiser is made.
  int64_t examples = 0;
  int input_copies = 0;  // Of a request's inputs, among the examples too.
  int64_t criterion_model = 0, criterion_scratch = 0;
  int64_t least_fixed = 0;  // What earlier shapes have claimed already.
};

// Recomputes activations if the limit demands it. No batch is split, so the limit changes no result. If
// nothing fits, the plan is the smallest that was found.
MemoryPlan PlanMemory(const Device& device, const Graph& graph, const OptimizerOptions& optimizer,
                      std::span<const Request> requests, const Workload& load, const MemoryLimit& limit);

}  // namespace jebena
