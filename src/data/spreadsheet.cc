#include "data/spreadsheet.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

using Cells = Spreadsheet::Cells;

constexpr char kSeparators[] = {'\t', ';', '|', ','};

// Nothing if the text ends inside quotes. A quote counts only at the start of a cell.
std::optional<Cells> SplitQuoted(std::string_view text, char separator) {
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
    } else if (!begun && c == '"') {
      quoted = begun = true;
    } else {
      cells.back() += c;
      begun |= !IsSpace(c);
    }
  }
  if (quoted) return std::nullopt;
  return cells;
}

// The cell without its quotes, if it is exactly what a spreadsheet would write for that.
std::string WithoutEnclosingQuotes(const std::string& cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  std::string inner;
  for (size_t i = 1; i + 1 < cell.size(); ++i) {
    if (cell[i] == '"' && (cell[++i] != '"' || i + 1 == cell.size())) return cell;
    inner += cell[i];
  }
  return inner;
}

std::optional<Cells> SplitRow(std::string_view text, char separator, Quoting quoting) {
  const bool plain = quoting == Quoting::kNone && (separator == '\t' || separator == '|');
  std::optional<Cells> cells = plain ? Split(text, {&separator, 1}) : SplitQuoted(text, separator);
  if (!cells) return std::nullopt;
  for (std::string& cell : *cells) {
    if (plain) cell = WithoutEnclosingQuotes(std::string(Trim(cell)));
    cell = std::string(Trim(cell));
  }
  return cells;
}

struct Header {
  char separator = 0;
  size_t width = 0;
  std::vector<size_t> places;  // Of the wanted columns; beyond any row for one that is absent.
  Cells names;
};

std::string ColumnName(const std::string& cell) {
  std::string name(Trim(FoldCase(PlainText(cell))));
  for (char& c : name) c = c == ' ' || c == '-' ? '_' : c;
  return name;
}

std::optional<Header> RecogniseHeader(const std::string& line, const Cells& wanted, size_t required) {
  for (const char separator : kSeparators) {
    Cells names = SplitRow(line, separator, Quoting::kCsv).value_or(Cells());
    std::ranges::transform(names, names.begin(), ColumnName);
    Header header{separator, names.size(), {}, {}};
    for (const std::string& choices : wanted) {
      auto found = names.end();
      for (const std::string& name : Split(choices, "|")) {
        if (found == names.end()) found = std::ranges::find(names, ColumnName(name));
      }
      if (found == names.end() && header.places.size() < required) break;
      header.places.push_back(found == names.end() ? SIZE_MAX : found - names.begin());
      header.names.push_back(found == names.end() ? "" : *found);
    }
    if (header.places.size() < wanted.size()) continue;
    for (const std::string& name : header.names) {
      if (!name.empty() && std::ranges::count(names, name) > 1)
        Fail("two columns are named {}; rename one", name);
    }
    return header;
  }
  return std::nullopt;
}

std::optional<Header> GuessHeader(const std::string& line, const Spreadsheet& sheet, size_t columns) {
  for (const char separator : kSeparators) {
    const Cells cells = SplitRow(line, separator, sheet.quoting).value_or(Cells());
    if (cells.size() < 2) continue;
    Header header{separator, cells.size(), sheet.guess_places(cells), Cells(columns)};
    if (header.places.empty()) continue;
    header.places.resize(columns, SIZE_MAX);
    return header;
  }
  return std::nullopt;
}

Cells PickCells(const Cells& cells, const Header& header, size_t required) {
  for (size_t i = header.width; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    Fail("the row has {} cells, but the first has {}; put quotes around a cell that holds {}", cells.size(),
         header.width, Excerpt({&header.separator, 1}));
  }
  Cells picked;
  for (const size_t place : header.places) {
    if (place >= cells.size() && picked.size() < required) {
      const std::string& name = header.names[picked.size()];
      Fail("the row ends before its {}", name.empty() ? fmt::format("column {}", place + 1) : name);
    }
    picked.push_back(place < cells.size() ? cells[place] : "");
  }
  return picked;
}

}  // namespace

void Spreadsheet::ForEachRow(const std::string& file, FunctionRef<void(const Cells&, int64_t)> use) {
  // A cell may hold line ends, but a quote that stays open this long has swallowed other rows.
  constexpr int kMostLinesOfRow = 20;
  Cells wanted = required;
  wanted.insert(wanted.end(), optional.begin(), optional.end());
  std::optional<Header> header;
  std::string row;
  int64_t first_line = 0;
  // Files that were joined with cat repeat the header.
  const auto take_header = [&](const std::string& line) {
    if (header && (found[0].empty() || ColumnName(line).find(found[0]) == std::string::npos)) return false;
    const std::optional<Header> named = RecogniseHeader(line, wanted, required.size());
    if (named) header = named;
    if (named && line.starts_with('"')) quoting = Quoting::kCsv;
    if (!header && guess_places) header = GuessHeader(line, *this, wanted.size());
    if (header) found = header->names;
    return named.has_value();
  };
  ForEachUntrimmedLine(file, [&](const std::string& line, int64_t number) {
    if (row.empty()) {
      first_line = number;
      if (take_header(line) || !header) return;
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
    try {
      use(PickCells(*cells, *header, required.size()), first_line);
    } catch (const Error& error) {
      if (!on_bad_row) throw;
      on_bad_row(error.what(), first_line);
    }
  });
  if (!row.empty()) Fail("{}, line {}: a quote is not closed", file, first_line);
  if (header) return;
  Cells best;
  for (const std::string& choices : required) best.push_back(choices.substr(0, choices.find('|')));
  Fail("{} needs a header row that names the columns {}", file, Join(best, " and "));
}

void ForEachRow(const std::string& file, Quoting quoting, const Cells& required, const Cells& optional,
                FunctionRef<void(const Cells&, int64_t)> use) {
  Spreadsheet{quoting, required, optional}.ForEachRow(file, use);
}

}  // namespace jebena
