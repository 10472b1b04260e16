#include "jobs/stall.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <utility>

#include "jobs/process_tree.h"

namespace jebena {

std::optional<std::string> StallWatch::Check() {
  if (struct stat log{}; fstat(log_descriptor_, &log) == 0 && log.st_size != log_size_) {
    *this = StallWatch(supervisor_, log_descriptor_, seconds_);
    log_size_ = log.st_size;
  }
  Sample now{silence_.Seconds(), 0};
  if (now.silence < (halfway_ ? due_ : due_ / 2)) return std::nullopt;
  for (const Process& process : ProcessTree(supervisor_)) now.cpu_seconds += process.cpu_seconds;
  const std::optional<Sample> before = std::exchange(halfway_, now);
  if (!before) return std::nullopt;
  due_ = 2 * now.silence;
  const double load = (now.cpu_seconds - before->cpu_seconds) / (now.silence - before->silence);
  return fmt::format("has written nothing for {}; {}", FormatDuration(now.silence),
                     load < 0.03 ? "it is using no CPU, and may be stuck"
                                 : fmt::format("it is using {:.0f}% of a CPU", 100 * load));
}

}  // namespace jebena
