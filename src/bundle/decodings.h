// The decodings of a model, whose logs tell how it is meant to be used.
#pragma once

#include <string>
#include <vector>

#include "jobs/logged_command.h"

namespace jebena {

// The commands of `program` in the decodings beside the model, newest first; or in the one that is `named`.
std::vector<LoggedCommand> FindDecodings(const std::string& model, const std::string& named,
                                         const std::string& program);
// Those in the first logs of that job, in the folders within `folder`, newest first.
std::vector<LoggedCommand> FindRuns(const std::string& folder, const std::string& job,
                                    const std::string& program);

}  // namespace jebena
