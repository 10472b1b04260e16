// The two ways in which a KenLM binary stores its words and n-grams. Both find an n-gram from its last word
// backwards, and hold every suffix of every n-gram.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lm/byte_cursor.h"

namespace jebena {

struct KenlmHeader {
  bool is_trie = false;
  bool has_rest_costs = false;                 // Of probing tables.
  bool quantized = false, compressed = false;  // Of a trie: its weights, and its pointers.
  bool has_spellings = false;
  float slots_per_entry = 0;
  std::vector<uint64_t> counts;  // Of unigrams, bigrams...

  int order() const { return static_cast<int>(counts.size()); }
};

class KenlmTables {
 public:
  // A back-off weight of minus zero marks an n-gram that no longer one begins with.
  struct Weights {
    float log_prob, backoff;
  };

  virtual ~KenlmTables() = default;

  // With <unk>, which is word 0.
  virtual int num_words() const = 0;
  virtual int FindWord(uint64_t hash) const = 0;
  // `reversed` has the last word first, and no more words than the order. Sets found[i] for the n-gram of its
  // first i + 1 words, for as long as there is one, and returns how many there were.
  virtual int Match(std::span<const int> reversed, Weights* found) const = 0;
};

// Both check that the tables lie within the file, and leave the cursor after them.
std::unique_ptr<KenlmTables> MapProbingTables(const KenlmHeader& header, ByteCursor& in);
std::unique_ptr<KenlmTables> MapTrieTables(const KenlmHeader& header, ByteCursor& in);

}  // namespace jebena
