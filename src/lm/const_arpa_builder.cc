#include "lm/const_arpa_builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <numbers>

#include "base/error.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/unicode.h"
#include "lm/arpa.h"
#include "lm/const_arpa.h"
#include "lm/unknown_words.h"
#include "table/codec.h"

namespace jebena {
namespace {

// A trie without pointers: the n-grams of each order, sorted by their history's place and then by word.
class SortedNgrams {
 public:
  struct Scores {
    float log_prob, backoff;
  };
  struct Ngram {
    int history, word;
    Scores scores;

    uint64_t key() const { return PairKey(history, word); }
  };
  // A deque grows without a second copy of itself.
  using Level = std::deque<Ngram>;

  // Lower orders must come first.
  void Add(std::span<const int> words, Scores scores) {
    while (levels_.size() < words.size()) {
      FinishLevel();
      levels_.emplace_back();
    }
    const std::span<const int> history = words.first(words.size() - 1);
    if (!std::ranges::equal(history, last_history_)) {
      last_history_.assign(history.begin(), history.end());
      last_place_ = Find(history);
    }
    if (last_place_ != kAbsent) {
      levels_.back().push_back({last_place_, words.back(), scores});
    } else if (!orphans_.emplace(std::vector(words.begin(), words.end()), scores).second) {
      Fail("this {}-gram is listed twice; keep one", words.size());
    }
  }

  std::vector<Level> Finish() && {
    FinishLevel();
    return std::move(levels_);
  }

 private:
  static constexpr int kAbsent = -1;
  using LooseNgrams = std::map<std::vector<int>, Scores>;

  static bool Precedes(const Ngram& a, const Ngram& b) { return a.key() < b.key(); }

  // The n-gram's place in its level.
  int Find(std::span<const int> words) const {
    int place = 0;
    for (size_t i = 0; i < words.size(); ++i) {
      const Ngram wanted = {place, words[i], {}};
      const auto found = std::lower_bound(levels_[i].begin(), levels_[i].end(), wanted, Precedes);
      if (found == levels_[i].end() || found->key() != wanted.key()) return kAbsent;
      place = static_cast<int>(found - levels_[i].begin());
    }
    return place;
  }

  float LogProb(std::span<const int> words) const {
    float backoffs = 0;
    for (; !words.empty(); words = words.subspan(1)) {
      const size_t length = words.size() - 1;
      if (const int place = Find(words); place != kAbsent)
        return backoffs + levels_[length][place].scores.log_prob;
      if (const int place = Find(words.first(length)); length > 0 && place != kAbsent)
        backoffs += levels_[length - 1][place].scores.backoff;
    }
    return kArpaLogZero;
  }

  void FinishLevel() {
    if (levels_.empty()) return;
    Level& level = levels_.back();
    if (level.size() + orphans_.size() > INT32_MAX)
      Fail("there are too many {}-grams; prune the model", levels_.size());
    std::sort(level.begin(), level.end(), Precedes);
    const auto twice = std::ranges::adjacent_find(level, {}, &Ngram::key);
    if (twice != level.end())
      Fail("a {}-gram that ends in word {} is listed twice; keep one", levels_.size(), twice->word);
    Insert(std::exchange(orphans_, {}));
  }

  // Adds n-grams of one order to a finished level. A history that pruning removed is put back first, with the
  // probability that backing off gave it.
  void Insert(const LooseNgrams& ngrams) {
    if (ngrams.empty()) return;
    const size_t length = ngrams.begin()->first.size() - 1;
    LooseNgrams missing;
    for (const auto& [words, scores] : ngrams) {
      const std::vector<int> history(words.begin(), words.end() - 1);
      if (Find(history) == kAbsent) missing[history] = {LogProb(history), 0};
    }
    Insert(missing);

    std::vector<Ngram> added;
    for (const auto& [words, scores] : ngrams)
      added.push_back({Find(std::span(words).first(length)), words.back(), scores});
    Level& level = levels_[length];
    if (length + 1 < levels_.size()) {
      for (Ngram& longer : levels_[length + 1])
        longer.history +=
            std::lower_bound(added.begin(), added.end(), level[longer.history], Precedes) - added.begin();
    }
    level.insert(level.end(), added.begin(), added.end());
    std::inplace_merge(level.begin(), level.end() - added.size(), level.end(), Precedes);
  }

  std::vector<Level> levels_;
  LooseNgrams orphans_;  // Of the last level, those whose history is not listed.
  std::vector<int> last_history_;
  int last_place_ = 0;
};

// Records go in depth-first order, which passes through each level from its beginning to its end.
class TrieWriter {
 public:
  TrieWriter(std::vector<SortedNgrams::Level> levels, const ConstArpaOptions& options)
      : levels_(std::move(levels)), options_(options), below_(levels_.size() - 1), cursors_(levels_.size()) {
    for (size_t level = below_.size(); level-- > 0;) {
      below_[level].resize(levels_[level].size());
      for (size_t i = 0; i < levels_[level + 1].size(); ++i)
        below_[level][levels_[level + 1][i].history] += 2 + Cells(level + 1, i);
    }
  }

  void Write(Writer& out) {
    std::vector<int64_t> unigrams(static_cast<size_t>(levels_[0].back().word) + 1);
    int64_t cells = 0;
    for (size_t i = 0; i < levels_[0].size(); ++i) {
      unigrams[levels_[0][i].word] = cells + 1;
      cells += Cells(0, i);
    }
    out.Token("<ConstArpaLm>").Token("<LmInfo>").Int(options_.bos_symbol).Int(options_.eos_symbol);
    out.Int(options_.unk_symbol).Int(static_cast<int>(levels_.size())).Token("</LmInfo>");
    out.Token("<LmStates>").Raw<char>(sizeof cells).Raw(cells);
    for (size_t i = 0; i < levels_[0].size(); ++i) WriteRecords(out, 0, i, unigrams[levels_[0][i].word] - 1);
    out.Token("</LmStates>").Token("<LmUnigram>").Int(static_cast<int>(unigrams.size()));
    out.RawArray(unigrams.data(), unigrams.size()).Token("</LmUnigram>");
    out.Token("<LmOverflow>").Int(static_cast<int>(far_addresses_.size()));
    out.RawArray(far_addresses_.data(), far_addresses_.size()).Token("</LmOverflow>").Token("</ConstArpaLm>");
  }

 private:
  static float Natural(float log10) { return static_cast<float>(log10 * std::numbers::ln10); }

  // Of an n-gram's record and all the records that extend it.
  int64_t Cells(size_t level, size_t place) const {
    const int64_t below = level < below_.size() ? below_[level][place] : 0;
    const bool has_record = level == 0 || below > 0 || levels_[level][place].scores.backoff != 0;
    return has_record ? ConstArpa::kHeadCells + below : 0;
  }

  int32_t Link(int64_t from, int64_t to) {
    if (to - from <= options_.farthest_link) return static_cast<int32_t>(2 * (to - from) + 1);
    far_addresses_.push_back(to + 1);
    return 1 - 2 * static_cast<int32_t>(far_addresses_.size());
  }

  void WriteRecords(Writer& out, size_t level, size_t place, int64_t address) {
    const size_t next = level + 1, first = cursors_[level];
    size_t& last = cursors_[level];
    while (next < levels_.size() && last < levels_[next].size() && levels_[next][last].history == place)
      ++last;
    const SortedNgrams::Scores scores = levels_[level][place].scores;
    out.Raw(Natural(scores.log_prob)).Raw(Natural(scores.backoff)).Raw(static_cast<int32_t>(last - first));

    const int64_t end = address + ConstArpa::kHeadCells + 2 * static_cast<int64_t>(last - first);
    int64_t free = end;
    for (size_t i = first; i < last; free += Cells(next, i++)) {
      const SortedNgrams::Ngram& ngram = levels_[next][i];
      const int32_t leaf = std::bit_cast<int32_t>(Natural(ngram.scores.log_prob)) & ~1;
      out.Raw(ngram.word).Raw(Cells(next, i) == 0 ? leaf : Link(address, free));
    }
    free = end;
    for (size_t i = first; i < last; free += Cells(next, i++)) {
      if (Cells(next, i) > 0) WriteRecords(out, next, i, free);
    }
  }

  std::vector<SortedNgrams::Level> levels_;
  const ConstArpaOptions& options_;
  std::vector<std::vector<int64_t>> below_;  // The cells of an n-gram's links and of its extensions' records.
  std::vector<size_t> cursors_;              // Of each level, the first extension not yet written.
  std::vector<int64_t> far_addresses_;
};

// N-grams with a word outside `symbols` are left out. Without symbols, words are numbers.
std::vector<SortedNgrams::Level> ReadLevels(const std::string& arpa, const SymbolTable* symbols,
                                            double max_oov_rate) {
  std::optional<UnknownWordTally> tally;
  if (symbols) tally.emplace(*symbols);
  const auto number = [&](const std::string& word, const ArpaEntry& entry) -> std::optional<int> {
    if (!symbols) {
      if (const std::optional<int> value = TryParse<int>(word); value > 0) return value;
      Fail("expected the number of a word, found {}; give words.txt with --read-symbol-table", Excerpt(word));
    }
    if (entry.words.size() == 1)
      return tally->Find(word,
                         word == kSentenceStart || word == kSentenceEnd ? 0 : std::pow(10, entry.log_prob));
    if (const std::optional<int> known = symbols->Find(word)) return known;
    return symbols->Find(PlainText(word));
  };

  SortedNgrams ngrams;
  Progress progress("n-grams");
  std::vector<int> words;
  const auto add = [&](const ArpaEntry& entry) {
    progress.Advance();
    words.clear();
    for (const std::string& word : entry.words) {
      const std::optional<int> found = number(word, entry);
      if (!found) return;
      words.push_back(*found);
    }
    ngrams.Add(words, {entry.log_prob, entry.backoff});
  };
  // Kaldi's map_arpa_lm.pl, which writes the numbers, drops lines and leaves the header.
  ForEachArpaEntry(arpa, add, /*was_filtered=*/!symbols);
  return InContext(arpa, [&] {
    if (tally) tally->Check(max_oov_rate);
    if (tally && tally->num_unknown() > 0) {
      Warn("Left out {} words of the language model that are not in the symbol table, such as {}",
           tally->num_unknown(), tally->Examples());
    }
    return std::move(ngrams).Finish();
  });
}

}  // namespace

void ConstArpaOptions::Register(Options& options) {
  options.Add("read-symbol-table", &symbol_table,
              "words.txt, if the model's words are not numbers; n-grams with other words are left out");
  options.Add("bos-symbol", &bos_symbol, "The number of the word that begins a sentence; by default, of <s>");
  options.Add("eos-symbol", &eos_symbol, "The number of the word that ends it; by default, of </s>");
  options.Add("unk-symbol", &unk_symbol, "The number of the word that stands for those the model lacks");
  options.Add(
      "max-oov-rate", &max_oov_rate,
      "Refuse if words outside the symbol table have more than this share of the unigram probability");
  options.AddIgnored("max-arpa-warnings");
}

void BuildConstArpa(const std::string& arpa, const ConstArpaOptions& options, const std::string& output) {
  ConstArpaOptions settings = options;
  std::optional<SymbolTable> symbols;
  if (!options.symbol_table.empty()) {
    symbols = SymbolTable::FromFile(options.symbol_table);
    if (options.bos_symbol < 0) settings.bos_symbol = symbols->Number(kSentenceStart);
    if (options.eos_symbol < 0) settings.eos_symbol = symbols->Number(kSentenceEnd);
  }
  if (settings.bos_symbol <= 0 || settings.eos_symbol <= 0 || settings.bos_symbol == settings.eos_symbol)
    Fail("give --read-symbol-table, or the numbers of two words as --bos-symbol and --eos-symbol");

  std::vector<SortedNgrams::Level> levels =
      ReadLevels(arpa, symbols ? &*symbols : nullptr, options.max_oov_rate);
  const auto has = [&](int word) {
    return !levels.empty() && std::ranges::binary_search(levels[0], word, {}, &SortedNgrams::Ngram::word);
  };
  for (const int word : {settings.bos_symbol, settings.eos_symbol}) {
    if (!has(word)) Fail("{} has no unigram for word {}, which begins or ends a sentence", arpa, word);
  }
  if (settings.unk_symbol >= 0 && !has(settings.unk_symbol)) {
    Warn("{} has no unigram for the unknown word, so paths with words that it lacks will be dropped", arpa);
    settings.unk_symbol = -1;
  }
  TrieWriter trie(std::move(levels), settings);
  WriteFileWith(output, true, [&](Writer& out) { trie.Write(out); });
}

}  // namespace jebena
