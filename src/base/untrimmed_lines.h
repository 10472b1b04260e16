// For the few formats in which white space at the end of a line, or a blank line, has a meaning.
#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.h"

namespace jebena {

// Reads what LineReader does, but gives every line as it is, with its number. An Error from `use` gains the
// file and the line.
void ForEachUntrimmedLine(const std::string& name, FunctionRef<void(const std::string&, int64_t)> use);

}  // namespace jebena
