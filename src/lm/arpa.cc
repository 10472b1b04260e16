#include "lm/arpa.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

// Any other byte may be part of a word, or the whole of one.
constexpr const char* kSeparators = " \t";

class ArpaParser {
 public:
  ArpaParser(FunctionRef<void(const ArpaEntry&)> use, bool was_filtered)
      : use_(use), was_filtered_(was_filtered) {}

  void ParseLine(const std::string& line) {
    if (part_ == kPreamble) {
      if (line == "\\data\\") part_ = kCounts;
    } else if (part_ == kEnded) {
      return;
    } else if (line[0] == '\\') {
      BeginSection(line);
    } else if (part_ == kCounts) {
      ParseCount(line);
    } else {
      std::vector<std::string> fields = Split(line, kSeparators);
      std::erase(fields, "");
      ParseNgram(fields);
    }
  }

  void Finish(const std::string& name) const {
    if (part_ == kPreamble)
      Fail("{} has no line \\data\\, so it is not a language model in ARPA format", name);
    if (part_ != kEnded) Fail("{} ends before the line \\end\\; it was cut short", name);
  }

 private:
  void ParseCount(const std::string& line) {
    const auto [keyword, rest] = SplitFirstWord(line);
    const std::vector<std::string> sides = Split(rest, "=");
    if (keyword != "ngram" || sides.size() != 2 || TryParse<int>(Trim(sides[0])) != std::ssize(counts_) + 1) {
      Fail("expected 'ngram {}=COUNT', found {}", counts_.size() + 1, Excerpt(line));
    }
    counts_.push_back(Parse<int64_t>(Trim(sides[1])));
  }

  // A section that has no n-grams may be left out.
  void BeginSection(const std::string& line) {
    if (counts_.empty()) Fail("expected 'ngram 1=COUNT', found {}", Excerpt(line));
    part_ = line == "\\end\\" ? kEnded : kNgrams;
    do {
      if (order_ > 0 && (was_filtered_ ? found_ > counts_[order_ - 1] : found_ != counts_[order_ - 1])) {
        Fail(
            "the header counts {} {}-grams, but {} are listed; the file is damaged or was edited without its "
            "header",
            counts_[order_ - 1], order_, found_);
      }
      found_ = 0;
      if (++order_ > counts_.size()) {
        if (part_ != kEnded) Fail("expected \\end\\, found {}", Excerpt(line));
        return;
      }
    } while (line != fmt::format("\\{}-grams:", order_) && (part_ == kEnded || counts_[order_ - 1] == 0));
    if (line != fmt::format("\\{}-grams:", order_))
      Fail("expected \\{}-grams:, found {}", order_, Excerpt(line));
  }

  static float ParseLog(const std::string& text) {
    const float value = TryParse<float>(text).value_or(NAN);
    if (!(value < HUGE_VALF)) Fail("expected a logarithm, found {}", Excerpt(text));
    return value == -HUGE_VALF ? kArpaLogZero : value;
  }

  void ParseNgram(const std::vector<std::string>& fields) {
    if (fields.size() != order_ + 1 && fields.size() != order_ + 2) {
      Fail("expected a log-probability, {} words and perhaps a back-off weight, found {}", order_,
           Excerpt(Join(fields, " ")));
    }
    ++found_;
    const float log_prob = ParseLog(fields[0]);
    const float backoff = fields.size() == order_ + 2 ? ParseLog(fields.back()) : 0;
    use_({std::span(fields).subspan(1, order_), log_prob, order_ < counts_.size() ? backoff : 0});
  }

  FunctionRef<void(const ArpaEntry&)> use_;
  bool was_filtered_;
  enum { kPreamble, kCounts, kNgrams, kEnded } part_ = kPreamble;
  std::vector<int64_t> counts_;
  int order_ = 0;
  int64_t found_ = 0;
};

// A history that pruning removed is put back, with the probability that backing off gave it.
int FindOrAddHistory(NgramModel& model, std::span<const int> words) {
  int history = NgramModel::kRoot;
  for (size_t length = 0; length + 1 < words.size(); ++length) {
    int longer = model.Find(history, words[length]);
    if (longer == NgramModel::kAbsent) {
      const auto log_prob = static_cast<float>(model.LogProb(words.first(length), words[length]));
      longer = model.Add(history, words[length]);
      model[longer].log_prob = std::max(log_prob, kArpaLogZero);
    }
    history = longer;
  }
  return history;
}

}  // namespace

void ForEachArpaEntry(const std::string& name, FunctionRef<void(const ArpaEntry&)> use, bool was_filtered) {
  ArpaParser parser(use, was_filtered);
  ForEachUntrimmedLine(name, [&](const std::string& line, int64_t) {
    if (Trim(line).empty()) return;
    const size_t first = line.find_first_not_of(kSeparators);
    parser.ParseLine(line.substr(first, line.find_last_not_of(kSeparators) + 1 - first));
  });
  parser.Finish(name);
}

NgramModel NgramModel::FromArpa(const std::string& name) {
  NgramModel model;
  std::vector<int> words;
  ForEachArpaEntry(name, [&](const ArpaEntry& entry) {
    words.clear();
    for (const std::string& word : entry.words) words.push_back(model.words.Add(word));
    const int history = FindOrAddHistory(model, words), size = model.size();
    const int index = model.Add(history, words.back());
    if (index < size) Fail("this {}-gram is listed twice; keep one", words.size());
    model[index].log_prob = entry.log_prob;
    model[index].backoff = entry.backoff;
  });
  return model;
}

int NgramModel::Add(int history, int word) {
  const int index = index_.Insert(PairKey(history, word), size());
  if (index == size()) {
    ngrams_.push_back({history, word, ngrams_[history].order + 1});
    order_ = std::max(order_, ngrams_.back().order);
  }
  return index;
}

std::vector<int> NgramModel::Suffixes() const {
  std::vector<int> suffixes(size(), kRoot);
  for (int order = 2; order <= order_; ++order) {
    for (int index = 1; index < size(); ++index) {
      if (ngrams_[index].order != order) continue;
      int found = kAbsent;
      for (int history = ngrams_[index].history; found == kAbsent && history != kRoot;) {
        history = suffixes[history];
        found = Find(history, ngrams_[index].word);
      }
      if (found != kAbsent) suffixes[index] = found;
    }
  }
  return suffixes;
}

double NgramModel::LogProb(std::span<const int> before, int word) const {
  double backoffs = 0;
  for (size_t length = std::min<size_t>(before.size(), order_) + 1; length-- > 0;) {
    int history = kRoot;
    for (const int earlier : before.last(length))
      history = history == kAbsent ? kAbsent : Find(history, earlier);
    if (history == kAbsent) continue;
    if (const int index = Find(history, word); index != kAbsent) return backoffs + ngrams_[index].log_prob;
    backoffs += ngrams_[history].backoff;
  }
  return -HUGE_VAL;
}

std::string NgramModel::Text(int index) const {
  const Ngram& ngram = ngrams_[index];
  return ngram.history == kRoot ? words.Symbol(ngram.word)
                                : Text(ngram.history) + " " + words.Symbol(ngram.word);
}

// Sorted by words within each order, as some readers need.
void NgramModel::WriteArpa(const std::string& name) const {
  std::vector<std::vector<int>> by_order(order_ + 1);
  for (int index = 1; index < size(); ++index) by_order[ngrams_[index].order].push_back(index);
  Output output(name);
  output.Write("\\data\\\n");
  for (int order = 1; order <= order_; ++order)
    output.Write(fmt::format("ngram {}={}\n", order, by_order[order].size()));

  std::vector<int> rank(size());
  for (int order = 1; order <= order_; ++order) {
    output.Write(fmt::format("\n\\{}-grams:\n", order));
    std::ranges::sort(by_order[order], {}, [&](int index) {
      return std::pair<int, std::string_view>(rank[ngrams_[index].history],
                                              words.Symbol(ngrams_[index].word));
    });
    for (int place = 0; const int index : by_order[order]) {
      rank[index] = place++;
      const Ngram& ngram = ngrams_[index];
      output.Write(fmt::format("{:.7g}\t{}", std::max(ngram.log_prob, kArpaLogZero), Text(index)));
      output.Write(ngram.backoff == 0 ? "\n" : fmt::format("\t{:.7g}\n", ngram.backoff));
    }
  }
  output.Write("\n\\end\\\n");
  output.Commit();
}

}  // namespace jebena
