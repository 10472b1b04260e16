// The processes of a job, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <vector>

namespace jebena {

struct Process {
  pid_t id, parent, group;
  double cpu_seconds;  // With that of the children that it has waited for.
};

// `root` first, then all below it.
std::vector<Process> ProcessTree(pid_t root);

}  // namespace jebena
