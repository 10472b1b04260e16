// Running jobs on this machine.
#pragma once

#include "jobs/request.h"

namespace jebena {

struct CoreShare {
  int jobs_at_once;
  int threads_per_job;
};
CoreShare ShareCores(const JobRequest& request, int cores);

// Runs every job, shows the errors of those that fail, and then throws if any did. No job outlives the
// calling process, however that ends.
void RunLocally(const JobRequest& request);

}  // namespace jebena
