// The lexicon of a chain bundle, which can learn words.
#pragma once

#include <set>

#include "adapt/wishes.h"
#include "bundle/folder.h"
#include "graph/lexicon_fst.h"

namespace jebena {

class ChainLexicon final : public Repertoire {
 public:
  explicit ChainLexicon(const BundleFolder& bundle);

  std::vector<std::string> Samples() const override;
  bool Has(const std::string& word) const override { return entries_.contains(word); }
  bool Learn(const std::string& word, const Phones& phones) override;

  SymbolTable& words() { return words_; }
  // Each phone of speech by itself, as a way to say that word.
  std::vector<LexiconEntry> AnyPhoneAs(int word, float cost) const;
  // The word's pronunciations, as ways to say `label`.
  void AddWays(const std::string& word, int label, float cost, std::vector<LexiconEntry>& lexicon) const;
  // L for the words of the grammar and those `more`. `disambig` gets its inputs that are no phones.
  Fst AsFst(const Fst& grammar, std::vector<LexiconEntry> more, std::vector<int>& disambig) const;
  void Write(BundleWriter& writer) const;

 private:
  std::optional<int> PhoneAt(const std::string& name, bool is_first, bool is_last) const;
  const Pronouncer& pronouncer();

  SymbolTable phones_, words_;
  int pause_;
  size_t shown_ = 0;
  std::map<std::string, std::set<std::vector<int>>> entries_;
  std::optional<Pronouncer> pronouncer_;
};

}  // namespace jebena
