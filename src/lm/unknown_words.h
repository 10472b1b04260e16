// Telling a few words outside the lexicon, which is normal, from a text that does not match it at all.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "wfst/symbol_table.h"

namespace jebena {

class UnknownWordTally {
 public:
  explicit UnknownWordTally(const SymbolTable& words) : words_(words) {}

  // The word's number, as it is spelled or else as PlainText spells it and the lexicon.
  // `weight` is its share of the text.
  std::optional<int> Find(const std::string& word, double weight = 1);

  int64_t num_unknown() const { return num_unknown_; }
  // The first few, for a message.
  std::string Examples() const;
  // Throws if the unknown words weigh more than this share of all, or if most words are known only in another
  // case. A limit of 1 accepts anything, and a handful of unknown words always passes.
  void Check(double most_unknown) const;

 private:
  std::optional<int> FindPlainly(const std::string& plain);

  const SymbolTable& words_;
  // Both are filled when the first word is not found.
  std::unordered_set<std::string> folded_words_;
  std::unordered_map<std::string, int> respelled_;
  double known_ = 0, unknown_ = 0, known_in_other_case_ = 0;
  int64_t num_unknown_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace jebena
