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

// Writers of such files seldom quote.
bool IsBare(char separator) { return separator == '\t' || separator == '|'; }

std::optional<Cells> SplitRow(std::string_view text, char separator, Quoting quoting) {
  std::optional<Cells> cells = SplitQuoted(text, separator);
  const bool quotes_change_nothing =
      cells && text.find('\n') == text.npos && std::ssize(*cells) == std::ranges::count(text, separator) + 1;
  const bool plain = IsBare(separator) && (quoting == Quoting::kNone || quotes_change_nothing);
  if (plain) cells = Split(text, {&separator, 1});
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
  Cells all_names = {};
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
    Header header{separator, names.size(), {}, {}, names};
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

// Joins lines into rows.
class RowReader {
 public:
  RowReader(Spreadsheet& sheet, const std::string& file, FunctionRef<void(const Cells&, int64_t)> use)
      : sheet_(sheet), file_(file), use_(use), wanted_(sheet.required) {
    wanted_.insert(wanted_.end(), sheet.optional.begin(), sheet.optional.end());
  }

  void Take(const std::string& line, int64_t number) {
    // A cell may hold line ends, but a quote that stays open this long has swallowed other rows.
    constexpr size_t kMostLinesOfRow = 21;
    while (!open_.empty() && (open_.size() >= kMostLinesOfRow || (IsWholeRow(open_[0]) && IsWholeRow(line))))
      GiveUpQuote();
    if (open_.empty() && (TakeHeader(line) || !header_)) return;
    if (open_.empty()) first_line_ = number;
    open_.push_back(line);
    if (const std::optional<Cells> cells = SplitRow(Join(open_, "\n"), header_->separator, sheet_.quoting)) {
      // Two stray quotes may have joined two cells.
      const bool is_bare = IsBare(header_->separator) && open_.size() == 1 &&
                           cells->size() < header_->width &&
                           std::ranges::count(line, header_->separator) + 1 == header_->width;
      open_.clear();
      Use(is_bare ? BareCells(line) : *cells);
    }
  }

  void CloseQuotes() {
    while (!open_.empty()) GiveUpQuote();
  }

  bool has_header() const { return header_.has_value(); }

 private:
  // Files that were joined with cat repeat the header.
  bool TakeHeader(const std::string& line) {
    if (header_ && (sheet_.found[0].empty() || ColumnName(line).find(sheet_.found[0]) == std::string::npos))
      return false;
    const std::optional<Header> named = RecogniseHeader(line, wanted_, sheet_.required.size());
    if (named) header_ = named;
    if (named && line.starts_with('"')) sheet_.quoting = Quoting::kCsv;
    if (!header_ && sheet_.guess_places) header_ = GuessHeader(line, sheet_, wanted_.size());
    if (header_) sheet_.found = header_->names;
    return named.has_value();
  }

  bool IsWholeRow(const std::string& line) const {
    const Cells cells = Split(line, {&header_->separator, 1});
    return sheet_.begins_row && cells.size() >= header_->width &&
           sheet_.begins_row(WithoutEnclosingQuotes(std::string(Trim(cells[header_->places[0]]))));
  }

  Cells BareCells(const std::string& line) const {
    return SplitRow(line, header_->separator, Quoting::kNone).value_or(Cells());
  }

  // The first of the open lines stands alone, and the others are read again.
  void GiveUpQuote() {
    const Cells lines = std::exchange(open_, {});
    const int64_t first = first_line_;
    IsBare(header_->separator) ? Use(BareCells(lines[0])) : Refuse("a quote is not closed");
    for (int i = 1; i < std::ssize(lines); ++i) Take(lines[i], first + i);
  }

  void Use(const Cells& cells) {
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    sheet_.others.clear();
    for (size_t i = 0; i < header_->all_names.size(); ++i) {
      if (std::ranges::count(header_->places, i) == 0)
        sheet_.others.emplace_back(header_->all_names[i], i < cells.size() ? cells[i] : "");
    }
    try {
      use_(PickCells(cells, *header_, sheet_.required.size()), first_line_);
    } catch (const Error& error) {
      if (!sheet_.on_bad_row) throw;
      Refuse(error.what());
    }
  }

  void Refuse(const std::string& cause) const {
    if (!sheet_.on_bad_row) Fail("{}, on line {}", cause, first_line_);
    sheet_.on_bad_row(fmt::format("{}, line {}: {}", file_, first_line_, cause));
  }

  Spreadsheet& sheet_;
  const std::string& file_;
  FunctionRef<void(const Cells&, int64_t)> use_;
  Cells wanted_;
  std::optional<Header> header_;
  Cells open_;  // The lines of a row whose quote is still open.
  int64_t first_line_ = 0;
};

}  // namespace

void Spreadsheet::ForEachRow(const std::string& file, FunctionRef<void(const Cells&, int64_t)> use) {
  RowReader reader(*this, file, use);
  const BadLineHandler on_bad_line = [&](const std::string&, const std::string& message) {
    reader.CloseQuotes();
    on_bad_row(message);
  };
  ForEachUntrimmedLine(
      file, [&](const std::string& line, int64_t number) { reader.Take(line, number); },
      on_bad_row ? on_bad_line : nullptr);
  InContext(file, [&] { reader.CloseQuotes(); });
  if (reader.has_header()) return;
  Cells best;
  for (const std::string& choices : required) best.push_back(choices.substr(0, choices.find('|')));
  Fail("{} needs a header row that names the columns {}", file, Join(best, " and "));
}

void ForEachRow(const std::string& file, Quoting quoting, const Cells& required, const Cells& optional,
                FunctionRef<void(const Cells&, int64_t)> use) {
  Spreadsheet{quoting, required, optional}.ForEachRow(file, use);
}

}  // namespace jebena
