// Tables with a header row, as programs and spreadsheets save them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/function_ref.h"

namespace jebena {

enum class Quoting { kNone, kCsv };

// Calls `use` with each row's cells in the order of `required` and then `optional`, trimmed, and with the
// line on which the row begins. The header is the first line that names the required columns, in any case and
// order; it also tells whether commas, semicolons or tabs separate cells. Rows with nothing in them are
// passed over.
void ForEachRow(const std::string& file, Quoting quoting, const std::vector<std::string>& required,
                const std::vector<std::string>& optional,
                FunctionRef<void(const std::vector<std::string>& cells, int64_t line)> use);

}  // namespace jebena
