// What the machine says of itself.
#pragma once

#include <string>

namespace jebena {

// The value of a "name: value" line in a file such as /proc/cpuinfo; empty without one.
std::string SystemFact(const char* file, std::string_view name);

// The CPU time of the calling thread.
double ThreadSeconds();

}  // namespace jebena
