#include "base/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

namespace jebena {

AllowedCores::AllowedCores() {
  int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = CPU_COUNT(&allowed);
    while (!CPU_ISSET(first, &allowed)) ++first;
  }
  int64_t quota = 0, period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  count = static_cast<int>(std::max<int64_t>(cores, 1));
}

}  // namespace jebena
