// All that differs between Slurm and Grid Engine. An array is known by a unique name that we give it, not by
// its number, so it can be cancelled even if we die while submitting it.
#pragma once

#include <memory>
#include <string>

#include "jobs/request.h"

namespace jebena {

struct Reply {
  bool ok;
  std::string text;  // Output and errors.
};
Reply AskShell(const std::string& command);

struct QueueState {
  enum Kind { kRunning, kWaiting, kStuck, kGone, kUnknown } kind;
  std::string reason;
};

class Scheduler {
 public:
  struct Dialect {
    const char *name, *launcher, *config_file, *usual_config;
    const char *task_variable, *cores_variable;  // In the environment of a task.
  };
  struct Array {
    std::string name, output;
    int tasks, most_at_once;
  };

  // "slurm" or "grid-engine".
  static std::unique_ptr<Scheduler> Named(const std::string& name);
  virtual ~Scheduler() = default;

  virtual Dialect dialect() const = 0;
  // What follows the configured command, and precedes the script. Tasks count from 1.
  virtual std::string ArrayOptions(const Array& array) const = 0;
  virtual std::string CancelCommand(const std::string& name) const = 0;
  virtual QueueState Look(const std::string& name) const = 0;
  // Clears the needs for resources that this cluster does not count at all.
  virtual void DropUncounted(JobRequest& request) const = 0;
  // Of the largest node; 0 if that is not known.
  virtual int MostCores() const { return 0; }
};

}  // namespace jebena
