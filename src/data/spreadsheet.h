// Tables with a header row, as programs and spreadsheets save them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/function_ref.h"

namespace jebena {

// With kNone, a quote between tabs or bars is text, unless a pair of them encloses the whole cell. Between
// commas or semicolons, and under a header that is quoted, it always means what it does in CSV.
enum class Quoting { kNone, kCsv };

// The header is the first line that names the required columns, in any case and order; it also tells whether
// commas, tabs, semicolons or bars separate cells. Rows with nothing in them are passed over.
struct Spreadsheet {
  using Cells = std::vector<std::string>;

  // Calls `use` with each row's cells in the order of `required` and then `optional`, trimmed, and with the
  // line on which the row begins.
  void ForEachRow(const std::string& file, FunctionRef<void(const Cells& cells, int64_t line)> use);

  Quoting quoting = Quoting::kCsv;
  // A column may have several names, the best first: "path|file".
  Cells required, optional;
  // For a table without such a header. It gets each line before the first row, cut in each possible way, and
  // returns the places of the required columns if that is the first row.
  std::function<std::vector<size_t>(const Cells&)> guess_places = nullptr;
  // Whether a cell could be of the first required column. Two lines with one each are two rows, whatever
  // quote is open.
  std::function<bool(const std::string&)> begins_row = nullptr;
  // Gets the error of a bad row, with its place, so that the reading can go on. Without it, the error is
  // thrown.
  std::function<void(const std::string& message)> on_bad_row = nullptr;

  // Known from the first row on: what the header calls each column; empty for one that it lacks.
  Cells found = {};
  // While `use` runs: the names and cells of the columns that were not asked for.
  std::vector<std::pair<std::string, std::string>> others = {};
};

void ForEachRow(const std::string& file, Quoting quoting, const std::vector<std::string>& required,
                const std::vector<std::string>& optional,
                FunctionRef<void(const std::vector<std::string>& cells, int64_t line)> use);

}  // namespace jebena
