#include "data/spreadsheet.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

using Cells = std::vector<std::string>;

// Nothing if the text ends inside quotes. A quote counts only at the start of a cell.
std::optional<Cells> SplitRow(std::string_view text, char separator, Quoting quoting) {
  Cells cells(1);
  bool quoted = false, begun = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && c == '"') {
      quoted = text.substr(i + 1).starts_with('"');
      if (quoted) cells.back() += text[++i];
    } else if (!quoted && c == separator) {
      cells.emplace_back();
      begun = false;
    } else if (!begun && c == '"' && quoting == Quoting::kCsv) {
      quoted = begun = true;
    } else {
      cells.back() += c;
      begun |= !IsSpace(c);
    }
  }
  if (quoted) return std::nullopt;
  for (std::string& cell : cells) cell = std::string(Trim(cell));
  return cells;
}

struct Header {
  char separator = 0;
  size_t width = 0;
  std::vector<size_t> places;  // Of the wanted columns; beyond any row for one that is absent.
};

std::string ColumnName(std::string cell) {
  for (char& c : cell)
    c = c == ' ' || c == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return cell;
}

std::optional<Header> RecogniseHeader(const std::string& line, const Cells& wanted, size_t required) {
  for (const char separator : {',', '\t', ';'}) {
    Cells names = SplitRow(line, separator, Quoting::kCsv).value_or(Cells());
    std::ranges::transform(names, names.begin(), ColumnName);
    Header header{separator, names.size(), {}};
    for (const std::string& name : wanted) {
      const auto found = std::ranges::find(names, name);
      if (found == names.end() && header.places.size() < required) break;
      if (std::ranges::count(names, name) > 1) Fail("two columns are named {}; rename one", name);
      header.places.push_back(found == names.end() ? SIZE_MAX : found - names.begin());
    }
    if (header.places.size() == wanted.size()) return header;
  }
  return std::nullopt;
}

Cells PickCells(const Cells& cells, const Header& header, const Cells& wanted, size_t required) {
  for (size_t i = header.width; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    Fail("the row has {} cells, but the header has {}; put quotes around a cell that holds '{}'",
         cells.size(), header.width, header.separator);
  }
  Cells picked;
  for (const size_t place : header.places) {
    if (place >= cells.size() && picked.size() < required)
      Fail("the row ends before its {}", wanted[picked.size()]);
    picked.push_back(place < cells.size() ? cells[place] : "");
  }
  return picked;
}

}  // namespace

void ForEachRow(const std::string& file, Quoting quoting, const Cells& required, const Cells& optional,
                FunctionRef<void(const Cells&, int64_t)> use) {
  // A cell may hold line ends, but a quote that stays open this long has swallowed other rows.
  constexpr int kMostLinesOfRow = 20;
  Cells wanted = required;
  wanted.insert(wanted.end(), optional.begin(), optional.end());
  std::optional<Header> header;
  std::string row;
  int64_t first_line = 0;
  ForEachUntrimmedLine(file, [&](const std::string& line, int64_t number) {
    if (row.empty()) {
      first_line = number;
      // Files that were joined with cat repeat it.
      if (!header || ColumnName(line).find(required[0]) != std::string::npos) {
        const std::optional<Header> found = RecogniseHeader(line, wanted, required.size());
        if (found) header = found;
        // A spreadsheet that quoted the header has quoted the rest.
        if (found && line.starts_with('"')) quoting = Quoting::kCsv;
        if (found || !header) return;
      }
    }
    row += line;
    const std::optional<Cells> cells = SplitRow(row, header->separator, quoting);
    if (!cells) {
      if (number - first_line >= kMostLinesOfRow) Fail("the quote on line {} is not closed", first_line);
      row += '\n';
      return;
    }
    row.clear();
    if (std::ranges::all_of(*cells, &std::string::empty)) return;
    use(PickCells(*cells, *header, wanted, required.size()), first_line);
  });
  if (!row.empty()) Fail("{}, line {}: a quote is not closed", file, first_line);
  if (!header) Fail("{} needs a header row that names the columns {}", file, Join(required, " and "));
}

}  // namespace jebena
