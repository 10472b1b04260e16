// Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998).
//
//   P(w | h) = (a(hw) - D(a(hw))) / a(h.) + B(h) P(w | h without its first word)
//
// a counts occurrences at the highest order and for n-grams that begin with <s>; otherwise it counts the
// distinct words that come before. B(h) is the mass that the discounts D took. Below unigrams is the uniform
// distribution.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lm/arpa.h"

namespace jebena {

class KneserNeyEstimator {
 public:
  explicit KneserNeyEstimator(int order);

  // Gives a word a probability even if no sentence has it.
  void AddWord(const std::string& word);
  bool HasWord(const std::string& word) const { return model_.words.Find(word).has_value(); }
  // <s> and </s> are added if they are not there.
  void AddSentence(std::span<const std::string> words);

  NgramModel Estimate() &&;

 private:
  std::vector<int64_t> AdjustedCounts(const std::vector<int>& suffixes) const;

  int order_;
  NgramModel model_;
  int start_, end_;
  std::vector<int64_t> counts_;
};

}  // namespace jebena
