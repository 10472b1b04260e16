// What a whole training needs, before its examples exist.
#pragma once

#include "model/network.h"
#include "train/chain/chain_plan.h"
#include "train/chain/schedule.h"
#include "wfst/fst.h"

namespace jebena {

struct RunPlanOptions {
  void Register(Options& options);

  ScheduleOptions schedule;  // Its number of archives follows from the frames.
  OptimizerOptions optimizer;
  int64_t num_frames = 0;
  int64_t frames_per_iter = 800000;
  std::string chunk_width = "20";
  int shuffle_buffer = 5000;
  int extra_context = 0;
  bool xent = true;
  std::string max_memory;
};

struct RunPlan {
  // For people.
  std::string ToString() const;

  ChainPlan memory;  // Of the shape of minibatch that needs the most.
  int archives = 0, iterations = 0, most_jobs = 0;
  int64_t examples_bytes = 0, models_bytes = 0;
  int64_t job_bytes = 0;                // On the host, with the programs that feed the trainer.
  double seconds = 0, cpu_seconds = 0;  // If all the jobs share the device.
};

RunPlan PlanRun(const Device& device, const Network& network, const Fst& den, const RunPlanOptions& options);

}  // namespace jebena
