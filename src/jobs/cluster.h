// Running jobs through a cluster's scheduler.
#pragma once

#include "jobs/request.h"
#include "jobs/scheduler.h"

namespace jebena {

// Like RunLocally. The jobs go as one array; those that the cluster interrupts or loses, and does not requeue
// itself, go again in another. A job that fails by itself is not repeated.
void RunOnCluster(JobRequest request, const Scheduler& scheduler);

}  // namespace jebena
