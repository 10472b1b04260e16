// What this machine, or the job that encloses us, has to offer, and how a request divides it.
#pragma once

#include <map>

#include "jobs/claims.h"
#include "jobs/request.h"

namespace jebena {

int64_t MemoryOnOffer();

struct Machine {
  // Asking for the GPUs starts their driver, which takes longer than many a job.
  static Machine Detect(bool with_gpus);

  int cores = 1;      // For all runners together.
  int own_cores = 1;  // For this one.
  int first_core = 0;
  int64_t memory = 0;
  std::vector<std::string> gpus;  // As leases know them.
  // As CUDA_VISIBLE_DEVICES does, where that differs.
  std::map<std::string, std::string> gpu_names;
  std::string parent, gpu_parent;  // As in a Claim.
};

// Throws if the machine has GPUs, but too few. A job that states no threads claims one core, or none beside a
// GPU, and borrows the rest of its share.
Claim ClaimFor(const JobRequest& request, const Machine& machine);
int JobsAtOnce(const JobRequest& request, const Machine& machine);
int ThreadsFor(const JobRequest& request, const Machine& machine, int spare_cores);
// NAME=value: what tells a job, and any runner within it, what it was given.
std::vector<std::string> JobEnvironment(const JobRequest& request, const Machine& machine,
                                        const Claim& granted, int threads);

}  // namespace jebena
