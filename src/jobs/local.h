// Running jobs on this machine. No job outlives the calling process, however that ends.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "jobs/request.h"

namespace jebena {

// Runs every job, shows the errors of those that fail, and then throws if any did. After INT or TERM it lets
// the jobs end, and dies of that signal.
void RunLocally(JobRequest request);

// Runs the request's only job for a runner elsewhere, which shows its progress and its errors. Returns its
// status; nothing if it was stopped by a signal to us, or because `is_wanted` turned false.
std::optional<int> RunOnBehalf(const JobRequest& request, FunctionRef<bool()> is_wanted);

}  // namespace jebena
