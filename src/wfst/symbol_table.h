// Names for labels, as in words.txt and phones.txt: lines of "symbol number".
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace jebena {

class SymbolTable {
 public:
  static SymbolTable FromFile(const std::string& name);
  // The lines of the file, in order of number.
  std::string Text() const;

  // The symbol's number; a new symbol takes the one after the highest.
  int Add(const std::string& symbol);
  std::optional<int> Find(const std::string& symbol) const;
  // These throw if there is no such entry.
  int Number(const std::string& symbol) const;
  const std::string& Symbol(int number) const;
  // The symbols, with spaces between.
  std::string Sentence(const std::vector<int>& numbers) const;

  // In increasing order.
  std::vector<int> Numbers() const;

 private:
  std::string source_ = "the symbol table";
  std::unordered_map<std::string, int> numbers_;
  std::unordered_map<int, std::string> symbols_;
  int next_ = 0;
};

}  // namespace jebena
