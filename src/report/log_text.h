// Picking facts out of logs, which may be growing, cut short or not text at all.
#pragma once

#include <string>

namespace jebena {

// The number that follows the first `lead`; NaN if there is none.
double NumberFollowing(std::string_view lead, std::string_view line);
// A line without its "LOG (program[version]) ".
std::string_view MessageOf(std::string_view line);
// In seconds, on the clock of the journal; 0 if there is no such file.
double ChangedAt(const std::string& path);
double PresentTime();

}  // namespace jebena
