#include "base/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "base/text.h"

namespace jebena {
namespace {

// A quota on any ancestor binds as well. Version 1 has two files where version 2 has one.
int64_t CoresOfGroup(const std::string& mount, std::string group) {
  int64_t cores = INT64_MAX;
  for (;; group.resize(group.rfind('/'))) {
    const std::string folder = mount + group;
    int64_t quota = 0, period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
    if (!group.starts_with('/')) return cores;
  }
}

}  // namespace

AllowedCores::AllowedCores(const std::string& root) {
  int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = CPU_COUNT(&allowed);
    while (!CPU_ISSET(first, &allowed)) ++first;
  }
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = Split(line, ":");
    if (fields.size() != 3 || (!fields[1].empty() && std::ranges::count(Split(fields[1], ","), "cpu") == 0))
      continue;
    cores = std::min(
        cores, CoresOfGroup(root + (fields[1].empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu"), fields[2]));
  }
  count = static_cast<int>(std::max<int64_t>(cores, 1));
}

}  // namespace jebena
