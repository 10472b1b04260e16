// The part of a cluster run that happens on a node.
#pragma once

#include <string>
#include <vector>

#include "jobs/mailbox.h"
#include "jobs/scheduler.h"

namespace jebena {

// The script whose task i runs the job with the index jobs[i - 1], through "run-jobs --node".
std::string NodeScript(const JobRequest& request, const std::vector<int>& jobs, const std::string& array,
                       const Mailbox& mailbox, const Scheduler::Dialect& dialect, bool without_gpu);

// Takes the words that follow --node in that script.
void RunOnNode(const std::vector<std::string>& words);

}  // namespace jebena
