// Back-off n-gram models, and the ARPA text format. Probabilities and back-off weights are in log10.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "wfst/index_map.h"
#include "wfst/symbol_table.h"

namespace jebena {

inline constexpr const char* kSentenceStart = "<s>";
inline constexpr const char* kSentenceEnd = "</s>";
// What ARPA files write for the logarithm of zero.
inline constexpr float kArpaLogZero = -99;

struct ArpaEntry {
  std::span<const std::string> words;
  float log_prob;
  float backoff;  // 0 at the highest order.
};

// The n-grams of a file in turn, lower orders first. Checks the counts and the numbers. An Error from `use`
// gains the file and the line. If it `was_filtered`, it may have fewer than its header counts.
void ForEachArpaEntry(const std::string& name, FunctionRef<void(const ArpaEntry&)> use,
                      bool was_filtered = false);

// The n-grams form a trie: each extends the n-gram of its history by one word.
class NgramModel {
 public:
  struct Ngram {
    int history;
    int word;
    int order;
    float log_prob = 0;
    float backoff = 0;
  };
  // The index of the n-gram of no words.
  static constexpr int kRoot = 0;
  static constexpr int kAbsent = IndexMap::kAbsent;

  // Checks the counts, the numbers and that no n-gram repeats.
  static NgramModel FromArpa(const std::string& name);
  // Compresses nothing: give "| gzip > lm.gz" for that.
  void WriteArpa(const std::string& name) const;

  int order() const { return order_; }
  int size() const { return static_cast<int>(ngrams_.size()); }
  // An n-gram's index is higher than its history's.
  Ngram& operator[](int index) { return ngrams_[index]; }
  const Ngram& operator[](int index) const { return ngrams_[index]; }
  int Find(int history, int word) const { return index_.Find(PairKey(history, word)); }
  // Its index, whether or not it is new.
  int Add(int history, int word);

  // For each n-gram, the longest listed one that is a proper suffix of it.
  std::vector<int> Suffixes() const;
  // log10 P(word | the words before), with backing off; minus infinity for a word that has no unigram.
  double LogProb(std::span<const int> before, int word) const;

  SymbolTable words;

 private:
  std::string Text(int index) const;

  std::vector<Ngram> ngrams_ = {{kAbsent, -1, 0}};
  IndexMap index_;
  int order_ = 0;
};

}  // namespace jebena
