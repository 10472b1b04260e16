// KenLM's binary files, of format version 5: a header, the tables, and perhaps the words' spellings. They are
// mapped, not loaded, so damage inside a table shows only when a query meets it, if at all.
#pragma once

#include <memory>
#include <string>

#include "base/mapped_file.h"
#include "lm/kenlm_tables.h"
#include "lm/ngram_scorer.h"

namespace jebena {

inline constexpr std::string_view kKenlmSignature = "mmap lm http://kheafield.com/code ";

// A state holds the latest words, the last one first.
class KenlmScorer : public NgramScorer {
 public:
  explicit KenlmScorer(const std::string& path);

  int order() const override { return order_; }
  int Find(const std::string& word) const override;
  std::vector<std::string> Words() const override;
  float Score(State& state, int word) const override;

  int num_words() const { return tables_->num_words(); }
  // What follows the model in its file.
  const ByteCursor& rest() const { return rest_; }

 private:
  MappedFile file_;
  ByteCursor rest_;
  int order_;
  std::unique_ptr<KenlmTables> tables_;
  std::string_view spellings_;  // Each ends with a zero byte.
};

}  // namespace jebena
