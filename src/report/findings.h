// What an experienced eye would see in a run, in plain words.
#pragma once

#include "report/run_record.h"

namespace jebena {

struct Finding {
  std::string headline, explanation;
};

// `name` is the training's, for the headlines.
std::vector<Finding> FindingsOf(const TrainingRecord& training, const std::string& name);
std::vector<Finding> FindingsOf(const RunRecord& run);

}  // namespace jebena
