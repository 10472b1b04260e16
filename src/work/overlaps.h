// Keeps what a user gives a recipe out of the places that its stages empty.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// `declared` holds a line "ROLE PATH" for each path of each stage, with the roles of run_stage. Throws if an
// absolute input, or a recording or image of one of the data directories, lies in an output.
void RefuseOverlaps(const std::string& declared, const std::vector<std::string>& data_dirs);

}  // namespace jebena
