#include "lm/kenlm.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace jebena {
namespace {

// The file's first bytes. Counts of 64 bits follow at once, and then padding to a multiple of 8.
struct [[gnu::packed]] StoredHeader {
  std::array<char, 56> title;
  // Constants that show how the writer's machine stores numbers.
  float zero, one, minus_half;
  uint32_t word_one, highest_word, padding;
  uint64_t long_one;

  uint8_t order;
  std::array<char, 3> padding_after_order;
  float slots_per_entry;
  uint32_t kind;  // 0 probing, 1 with rest costs; 2 trie, plus 1 if quantized, plus 2 if compressed.
  uint8_t has_spellings;
  std::array<char, 3> padding_after_flag;
  uint32_t layout_version;
};

KenlmHeader ReadHeader(ByteCursor& in) {
  const std::string_view title = in.Peek().substr(0, in.Peek().substr(0, 64).find('\n'));
  if (title.ends_with("incomplete")) Fail("build_binary did not finish writing it; build it again");
  const auto stored = in.Next<StoredHeader>("header");
  if (!title.ends_with(" format version 5"))
    Fail("only version 5 of KenLM's format is supported; build it again from its ARPA file");
  if (stored.one != 1 || stored.minus_half != -0.5 || stored.word_one != 1 || stored.long_one != 1)
    Fail("it is damaged, or was built on another kind of machine; build it again from its ARPA file");

  const int order = stored.order;
  const uint32_t kind = stored.kind, layout_version = stored.layout_version;
  if (order < 2 || order > NgramScorer::kMaxOrder)
    Fail("its order is {}, and 2 to {} are supported", order, NgramScorer::kMaxOrder);
  KenlmHeader header;
  header.is_trie = kind >= 2;
  if (kind > 5 || layout_version != (header.is_trie ? 1 : 0))
    Fail("it is damaged, or has a layout that is not supported (kind {}, version {})", kind, layout_version);
  header.has_rest_costs = kind == 1;
  header.quantized = kind == 3 || kind == 5;
  header.compressed = kind >= 4;
  header.has_spellings = stored.has_spellings != 0;
  header.slots_per_entry = stored.slots_per_entry;
  for (int n = 1; n <= order; ++n) {
    // The limits keep word numbers within an int, and sizes in bits from overflowing.
    const auto count = in.Next<uint64_t>("header");
    if (count >> (n == 1 ? 30 : 48) != 0) Fail("its header is damaged: it claims {} {}-grams", count, n);
    header.counts.push_back(count);
  }
  in.Align("header", 8);
  return header;
}

// Austin Appleby's MurmurHash64A, with the seed 0.
uint64_t HashOfWord(std::string_view word) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = word.size() * kFactor;
  for (; word.size() >= 8; word.remove_prefix(8))
    hash = (hash ^ fold(LoadBytes<uint64_t>(word.data()) * kFactor) * kFactor) * kFactor;
  if (!word.empty()) {
    uint64_t tail = 0;
    std::memcpy(&tail, word.data(), word.size());
    hash = (hash ^ tail) * kFactor;
  }
  return fold(fold(hash) * kFactor);
}

bool MattersAsHistory(const KenlmTables::Weights& ngram) {
  return ngram.backoff != 0 || !std::signbit(ngram.backoff);
}

}  // namespace

KenlmScorer::KenlmScorer(const std::string& path) : file_(path), rest_(file_.bytes()) {
  const KenlmHeader header = ReadHeader(rest_);
  order_ = header.order();
  tables_ = header.is_trie ? MapTrieTables(header, rest_) : MapProbingTables(header, rest_);
  if (header.has_spellings) {
    const std::string_view all = rest_.Peek();
    for (int word = 0; word < num_words(); ++word)
      rest_.Take("list of words", std::min(rest_.Peek().find('\0'), rest_.left()) + 1);
    spellings_ = all.substr(0, all.size() - rest_.left());
    if (!spellings_.starts_with("<unk>")) Fail("it is damaged: its words are not where its header puts them");
  }
}

int KenlmScorer::Find(const std::string& word) const { return tables_->FindWord(HashOfWord(word)); }

std::vector<std::string> KenlmScorer::Words() const {
  return Split(spellings_.substr(0, spellings_.size() - 1), std::string_view("\0", 1));
}

float KenlmScorer::Score(State& state, int word) const {
  std::array<int, kMaxOrder> reversed = {word};
  std::copy_n(state.numbers.begin(), state.size, reversed.begin() + 1);
  std::array<KenlmTables::Weights, kMaxOrder> ngrams, histories;
  const int length = tables_->Match(std::span(reversed).first(state.size + 1), ngrams.data());
  float log_prob = ngrams[length - 1].log_prob;
  if (length <= state.size) {
    const int known = tables_->Match(std::span(reversed).subspan(1, state.size), histories.data());
    for (int i = length - 1; i < known; ++i) log_prob += histories[i].backoff;
  }
  if (!(log_prob < HUGE_VALF)) Fail("the KenLM binary is damaged: it gives the log-probability {}", log_prob);

  state = {std::min(length, order_ - 1), {}};
  while (state.size > 0 && !MattersAsHistory(ngrams[state.size - 1])) --state.size;
  std::copy_n(reversed.begin(), state.size, state.numbers.begin());
  // Like ARPA files, which write -99 for the logarithm of zero.
  return std::isinf(log_prob) ? -99 : log_prob;
}

}  // namespace jebena
