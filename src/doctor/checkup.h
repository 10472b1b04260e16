// What this machine offers a training, and what would get in its way.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "device/gpu_survey.h"

namespace jebena {

struct Checked {
  std::string subject, found;
  std::string problem = {};  // With its mend; empty if there is none.
};

// `folder` is where the work will go. It takes about a second.
std::vector<Checked> CheckMachine(const std::string& folder);
std::string FormatCheckup(const std::vector<Checked>& checks);

// `flags` are those of /proc/cpuinfo.
std::string BlasKernelProblem(const std::string& kernel, const std::set<std::string>& flags);
// To have no GPU is no problem.
Checked JudgeGpus(const GpuSurvey& survey);

}  // namespace jebena
