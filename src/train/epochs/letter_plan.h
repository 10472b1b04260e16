// What training a letter model needs, from shapes alone.
#pragma once

#include "train/epochs/run_settings.h"
#include "train/memory_plan.h"

namespace jebena {

struct LetterPlan {
  // For each job, at the piece that needs the most.
  MemoryPlan memory;
  size_t arena_limit = 0;  // In floats.
  int64_t disk = 0;
  int64_t frozen_bytes = 0;  // In the feature cache.
  double seconds_per_epoch = 0, seconds_per_validation = 0;
  double cores = 0;  // That those are for; 0 with a GPU.

  std::string MemoryInWords() const;
};

// Recomputes activations if --max-memory demands it. Pieces never follow the limit, so it changes no result.
// Throws, stating the floor, if nothing fits.
LetterPlan PlanLetterTraining(const Device& device, const LetterModel& model, const Utterances& training,
                              const std::vector<DevSet>& dev, const EpochOptions& options);

}  // namespace jebena
