// Each job runs under a supervisor: a fork of the runner that leads the job's process group, adopts its
// orphans, and ends only after all of them. It keeps the descriptors of the job's lease open until then.
//
// TERM makes it pass TERM to the job, and KILL after the period of grace. kKillJobSignal makes it kill the
// job at once; the kernel sends that when the runner dies.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "jobs/job_log.h"

namespace jebena {

struct SupervisorOptions {
  std::string command;
  std::vector<std::string> environment;
  int time_limit;  // In seconds; 0 for none.
  double grace_seconds;
};

// After BlockRunnerSignals. The supervisor exits with the job's status, and logs the cause of a failure.
pid_t StartSupervisor(const SupervisorOptions& job, JobLog& log);

}  // namespace jebena
