// What the environment tells every runner of a recipe. docs/jobs.md lists the variables.
#pragma once

#include <optional>
#include <string>

namespace jebena {

std::optional<std::string> EnvironmentVariable(const char* name);

struct RunnerSettings {
  RunnerSettings();

  int most_jobs;            // At a time, in each runner.
  double grace_seconds;     // Between TERM and KILL.
  double stall_seconds;     // Of silence before a notice.
  double report_seconds;    // Between lines of progress, where there is no terminal.
  double patience_seconds;  // For a file that another machine wrote.
  int retries;              // Of jobs that a cluster lost.
};

}  // namespace jebena
