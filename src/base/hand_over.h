// A job that another process runs, on this machine and in the same working folder.
//
// The job waits at a socket in a folder, and an idle worker connects to it. The job sends its words, each
// ending in a zero byte. The worker sends the log, a zero byte, the message of an error or none, and another
// zero.
#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"

namespace jebena {

// Copies the log to standard error, and throws the job's error. If the worker dies, another gets the job.
// Returns false if the folder is gone, or was never there, before the job is done.
bool HandOver(const std::string& folder, const std::vector<std::string>& words);

// Until so many seconds have passed, the folder is gone or a job has failed. If a job's own process ends,
// this one gets SIGTERM.
void ServeJobs(const std::string& folder, double seconds, FunctionRef<void(std::vector<std::string>)> run);

}  // namespace jebena
