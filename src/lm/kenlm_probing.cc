// KenLM's "probing" layout:
//   a version and the number of words, 4 bytes each; a hash table from a word's hash to its number
//   the unigrams' weights by word number, with room for one more
//   for each higher order, a hash table from an n-gram's hash to its weights
// The sign bit of a probability is a flag of KenLM's own. The highest order has no back-off weights.
#include <algorithm>
#include <cmath>

#include "lm/kenlm_tables.h"

namespace jebena {
namespace {

// Open addressing. A slot is a 64-bit key, 0 if it is free, and then the value.
class ProbingTable {
 public:
  ProbingTable(ByteCursor& in, uint64_t entries, float slots_per_entry, int value_size)
      // The file does not state the number, so this must round as its writer did: in single precision.
      : num_slots_(
            std::max(entries + 1, static_cast<uint64_t>(slots_per_entry * static_cast<float>(entries)))),
        slot_size_(sizeof(uint64_t) + value_size),
        slots_(in.Take("hash tables", num_slots_, slot_size_)) {}

  // The value, or null.
  const char* Find(uint64_t key) const {
    uint64_t place = key % num_slots_;
    for (uint64_t tries = 0; tries < num_slots_; ++tries) {
      const char* slot = slots_ + place * slot_size_;
      const auto stored = LoadBytes<uint64_t>(slot);
      if (stored == key) return slot + sizeof key;
      if (stored == 0) return nullptr;
      if (++place == num_slots_) place = 0;
    }
    Fail("the KenLM binary is damaged: a hash table has no free slot");
  }

 private:
  uint64_t num_slots_, slot_size_;
  const char* slots_;
};

class ProbingTables : public KenlmTables {
 public:
  ProbingTables(const KenlmHeader& header, ByteCursor& in)
      : weights_size_(header.has_rest_costs ? 12 : 8),
        num_words_(ReadNumWords(header, in)),
        words_(in, header.counts[0], header.slots_per_entry, sizeof(uint32_t)),
        unigrams_(in.Take("unigrams", header.counts[0] + 1, weights_size_)) {
    for (int n = 2; n <= header.order(); ++n) {
      const int value_size = n < header.order() ? weights_size_ : 4;
      ngrams_.emplace_back(in, header.counts[n - 1], header.slots_per_entry, value_size);
    }
  }

  int num_words() const override { return num_words_; }

  int FindWord(uint64_t hash) const override {
    const char* value = words_.Find(hash);
    const uint32_t number = value != nullptr ? LoadBytes<uint32_t>(value) : 0;
    if (number >= num_words_) Fail("the KenLM binary is damaged: it has a word number {}", number);
    return static_cast<int>(number);
  }

  int Match(std::span<const int> reversed, Weights* found) const override {
    uint64_t hash = reversed[0];
    found[0] = WeightsAt(unigrams_ + hash * weights_size_, true);
    int length = 1;
    for (; length < reversed.size(); ++length) {
      hash = (hash * 8978948897894561157U) ^ ((reversed[length] + uint64_t{1}) * 17894857484156487943U);
      const char* value = ngrams_[length - 1].Find(hash);
      if (value == nullptr) break;
      found[length] = WeightsAt(value, length < ngrams_.size());
    }
    return length;
  }

 private:
  static int ReadNumWords(const KenlmHeader& header, ByteCursor& in) {
    const auto version = in.Next<uint32_t>("vocabulary"), count = in.Next<uint32_t>("vocabulary");
    if (version != 0) Fail("its vocabulary is of version {}, and only 0 is supported", version);
    if (count == 0 || count > header.counts[0] + 1)
      Fail("it is damaged: it has {} words but {} unigrams", count, header.counts[0]);
    return static_cast<int>(count);
  }

  static Weights WeightsAt(const char* value, bool has_backoff) {
    return {-std::abs(LoadBytes<float>(value)), has_backoff ? LoadBytes<float>(value + 4) : -0.0F};
  }

  int weights_size_, num_words_;
  ProbingTable words_;
  const char* unigrams_;
  std::vector<ProbingTable> ngrams_;  // From the bigrams on.
};

}  // namespace

std::unique_ptr<KenlmTables> MapProbingTables(const KenlmHeader& header, ByteCursor& in) {
  if (!(header.slots_per_entry >= 1 && header.slots_per_entry < 1e4))
    Fail("its header is damaged: hash tables cannot have {} slots an entry", header.slots_per_entry);
  return std::make_unique<ProbingTables>(header, in);
}

}  // namespace jebena
