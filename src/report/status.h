// A run's state, for the terminal.
#pragma once

#include "report/run_record.h"

namespace jebena {

std::string FormatStatus(const RunRecord& run);
// "iteration 12 of 42, 3m05s left".
std::string FormatProgress(const TrainingRecord& training);

}  // namespace jebena
