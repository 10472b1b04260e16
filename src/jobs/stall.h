// Noticing that a job has gone silent.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/progress.h"

namespace jebena {

class StallWatch {
 public:
  StallWatch(pid_t supervisor, int log_descriptor, double seconds)
      : supervisor_(supervisor), log_descriptor_(log_descriptor), seconds_(seconds), due_(seconds) {}

  // To be called a few times a second. Says "has written nothing for..." when the log has not grown for the
  // given time, and again whenever the silence has doubled.
  std::optional<std::string> Check();

 private:
  struct Sample {
    double silence, cpu_seconds;
  };

  pid_t supervisor_;
  int log_descriptor_;
  double seconds_, due_;
  int64_t log_size_ = 0;
  Stopwatch silence_;
  std::optional<Sample> halfway_;
};

}  // namespace jebena
