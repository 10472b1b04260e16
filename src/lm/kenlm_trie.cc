// KenLM's "trie" layout:
//   the number of words but <unk>, and their sorted 64-bit hashes; a word's number is its place there, from 1
//   if weights are quantized: the sizes of their codes, and each order's tables of values
//   for each unigram, two floats and a 64-bit pointer
//   for each higher order, records packed bit by bit: word, weights, pointer
// The n-grams that extend one by an earlier word lie, sorted by that word, between its pointer and the next
// record's. The highest order has no back-off weights and no pointers.
#include <algorithm>
#include <array>

#include "lm/kenlm_tables.h"

namespace jebena {
namespace {

// The first place in [first, last) at which `is_before` is false.
template <class Predicate>
uint64_t Bisect(uint64_t first, uint64_t last, const Predicate& is_before) {
  while (first < last) {
    const uint64_t middle = first + (last - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

int BitsFor(uint64_t highest) { return static_cast<int>(std::bit_width(highest)); }

// A weight in a record: a code for a value in a table, or else a float, of which 31 bits leave out a minus
// sign.
struct WeightField {
  int bits = 0;
  const char* table = nullptr;

  float Value(uint64_t code) const {
    if (table != nullptr) return LoadBytes<float>(table + code * sizeof(float));
    return std::bit_cast<float>(static_cast<uint32_t>(bits == 32 ? code : code | 1U << 31));
  }
};

// Pointers only grow, so their high bits can be left out of the records and kept as the first record for each
// of their values (Raj and Whittaker, 2003).
struct PointerField {
  // The file states only the most bits that may be left out; its writer took the number that saves most.
  void Compress(ByteCursor& in, uint64_t num_records, uint64_t highest) {
    const auto version = in.Next<uint8_t>("pointers"), most = in.Next<uint8_t>("pointers");
    if (version != 0) Fail("it is damaged, or its pointers are compressed in an unknown way ({})", version);
    const int whole = bits;
    const auto cost = [&](int kept) {
      return static_cast<int64_t>(64 * (highest >> kept) + num_records * kept);
    };
    for (int kept = whole - 1; kept >= std::max(0, whole - most); --kept) {
      if (cost(kept) < cost(bits)) bits = kept;
    }
    num_highs = (highest >> bits) + 1;
    // The two bytes begin a header of 8, and 7 more are shared out before and after to align the array.
    in.Take("pointers", 6);
    const uint64_t padding = in.Align("pointers", 8);
    first_records = in.Take("pointers", num_highs, sizeof(uint64_t));
    in.Take("pointers", 7 - padding);
  }

  uint64_t Value(uint64_t record, uint64_t low) const {
    const uint64_t above = Bisect(1, num_highs, [&](uint64_t high) {
      return LoadBytes<uint64_t>(first_records + high * sizeof(uint64_t)) <= record;
    });
    return (above - 1) << bits | low;
  }

  int bits = 0;
  uint64_t num_highs = 1;
  const char* first_records = nullptr;
};

// The n-grams of one order above the first.
struct TrieLevel {
  int record_bits() const { return word_bits + prob.bits + backoff.bits + pointer.bits; }

  // Fields have 57 bits at most, and 8 spare bytes follow the records.
  uint64_t Field(uint64_t record, int offset, int bits) const {
    const uint64_t first = record * record_bits() + offset;
    return LoadBytes<uint64_t>(records + first / 8) >> first % 8 & ((uint64_t{1} << bits) - 1);
  }

  uint64_t Word(uint64_t record) const { return Field(record, 0, word_bits); }

  KenlmTables::Weights WeightsOf(uint64_t record) const {
    // Of two codes the back-off weight's comes first, and of two floats the probability.
    const bool coded = prob.table != nullptr;
    return {prob.Value(Field(record, word_bits + (coded ? backoff.bits : 0), prob.bits)),
            backoff.Value(Field(record, word_bits + (coded ? 0 : prob.bits), backoff.bits))};
  }

  uint64_t Pointer(uint64_t record) const {
    return pointer.Value(record, Field(record, record_bits() - pointer.bits, pointer.bits));
  }

  uint64_t count = 0;
  const char* records = nullptr;
  int word_bits = 0;
  WeightField prob = {31}, backoff;
  PointerField pointer;
};

class TrieTables : public KenlmTables {
 public:
  TrieTables(const KenlmHeader& header, ByteCursor& in) : levels_(header.order() - 1) {
    num_hashes_ = in.Next<uint64_t>("vocabulary");
    if (num_hashes_ >= header.counts[0])
      Fail("it is damaged: it has {} words but {} unigrams", num_hashes_, header.counts[0]);
    hashes_ = in.Take("vocabulary", header.counts[0], sizeof(uint64_t));
    if (header.quantized) MapCodeTables(in);
    unigrams_ = in.Take("unigrams", header.counts[0] + 2, sizeof(Unigram));
    for (int n = 2; n <= header.order(); ++n) {
      TrieLevel& level = levels_[n - 2];
      level.count = header.counts[n - 1];
      level.word_bits = BitsFor(header.counts[0]);
      if (n < header.order()) {
        if (!header.quantized) level.backoff.bits = 32;
        level.pointer.bits = BitsFor(header.counts[n]);
        if (header.compressed) level.pointer.Compress(in, level.count + 1, header.counts[n]);
      }
      level.records = in.Take("n-grams", ((level.count + 1) * level.record_bits() + 7) / 8 + 8);
    }
  }

  int num_words() const override { return static_cast<int>(num_hashes_) + 1; }

  int FindWord(uint64_t hash) const override {
    const auto hash_at = [&](uint64_t place) { return LoadBytes<uint64_t>(hashes_ + place * sizeof hash); };
    const uint64_t place = Bisect(0, num_hashes_, [&](uint64_t at) { return hash_at(at) < hash; });
    return place < num_hashes_ && hash_at(place) == hash ? static_cast<int>(place) + 1 : 0;
  }

  int Match(std::span<const int> reversed, Weights* found) const override {
    const auto pair = LoadBytes<std::array<Unigram, 2>>(unigrams_ + reversed[0] * sizeof(Unigram));
    found[0] = pair[0].weights;
    uint64_t first = pair[0].pointer, last = pair[1].pointer;
    for (int length = 1; length < reversed.size(); ++length) {
      const TrieLevel& level = levels_[length - 1];
      if (first > last || last > level.count) Fail("the KenLM binary is damaged: a pointer is out of range");
      const uint64_t word = reversed[length];
      const uint64_t record = Bisect(first, last, [&](uint64_t at) { return level.Word(at) < word; });
      if (record == last || level.Word(record) != word) return length;
      found[length] = level.WeightsOf(record);
      if (length + 1 < reversed.size()) {
        first = level.Pointer(record);
        last = level.Pointer(record + 1);
      }
    }
    return static_cast<int>(reversed.size());
  }

 private:
  struct Unigram {
    Weights weights;
    uint64_t pointer;
  };

  void MapCodeTables(ByteCursor& in) {
    const auto head = in.Next<std::array<uint8_t, 8>>("quantization tables");
    const int version = head[0], prob_bits = head[1], backoff_bits = head[2];
    if (version != 2) Fail("it is damaged, or quantized in an unknown way ({})", version);
    const auto map = [&](int bits) {
      if (bits < 1 || bits > 25) Fail("it is damaged: weights cannot be quantized to {} bits", bits);
      return WeightField{bits, in.Take("quantization tables", uint64_t{1} << bits, sizeof(float))};
    };
    for (TrieLevel& level : levels_) {
      level.prob = map(prob_bits);
      if (&level != &levels_.back()) level.backoff = map(backoff_bits);
    }
  }

  uint64_t num_hashes_;
  const char *hashes_, *unigrams_;
  std::vector<TrieLevel> levels_;
};

}  // namespace

std::unique_ptr<KenlmTables> MapTrieTables(const KenlmHeader& header, ByteCursor& in) {
  return std::make_unique<TrieTables>(header, in);
}

}  // namespace jebena
