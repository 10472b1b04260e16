#pragma once

#include <string>

namespace jebena {

// A job writes the bytes that it would write alone.
void ServeTrainingJobs(const std::string& folder, double seconds);

}  // namespace jebena
