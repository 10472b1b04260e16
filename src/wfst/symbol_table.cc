#include "wfst/symbol_table.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {

SymbolTable SymbolTable::FromFile(const std::string& name) {
  SymbolTable table;
  table.source_ = name;
  ForEachLine(name, [&](const std::string& line) {
    const auto [symbol, rest] = SplitFirstWord(line);
    const int number = TryParse<int>(rest).value_or(-1);
    if (number < 0 || number == std::numeric_limits<int>::max()) {
      Fail("expected a symbol and its number, found {}", Excerpt(line));
    }
    if (!table.numbers_.emplace(symbol, number).second) Fail("'{}' is listed twice", symbol);
    if (!table.symbols_.emplace(number, symbol).second) {
      Fail("'{}' and '{}' both have the number {}", table.Symbol(number), symbol, number);
    }
    table.next_ = std::max(table.next_, number + 1);
  });
  if (table.numbers_.empty()) Fail("{} has no symbols", name);
  return table;
}

std::string SymbolTable::Text() const {
  std::string text;
  for (const int number : Numbers()) text += fmt::format("{} {}\n", Symbol(number), number);
  return text;
}

int SymbolTable::Add(const std::string& symbol) {
  const auto [entry, is_new] = numbers_.emplace(symbol, next_);
  if (is_new) symbols_.emplace(next_++, symbol);
  return entry->second;
}

std::optional<int> SymbolTable::Find(const std::string& symbol) const {
  const auto entry = numbers_.find(symbol);
  return entry == numbers_.end() ? std::nullopt : std::optional(entry->second);
}

int SymbolTable::Number(const std::string& symbol) const {
  if (const auto number = Find(symbol)) return *number;
  Fail("'{}' is not in {}", symbol, source_);
}

const std::string& SymbolTable::Symbol(int number) const {
  const auto entry = symbols_.find(number);
  if (entry == symbols_.end()) Fail("the number {} is not in {}", number, source_);
  return entry->second;
}

std::string SymbolTable::Sentence(const std::vector<int>& numbers) const {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : " ") + Symbol(number);
  return text;
}

std::vector<int> SymbolTable::Numbers() const {
  std::vector<int> numbers;
  numbers.reserve(symbols_.size());
  for (const auto& entry : symbols_) numbers.push_back(entry.first);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace jebena
