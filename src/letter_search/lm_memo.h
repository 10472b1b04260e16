// One thread's memory of a language model's answers, in natural logarithms and with states as small numbers.
#pragma once

#include <vector>

#include "lm/ngram_scorer.h"
#include "wfst/index_map.h"

namespace jebena {

// NgramScorer::Score in natural logarithms, and bounded, so that no sum of them overflows.
float NaturalScore(const NgramScorer& lm, NgramScorer::State& state, int word);

class LmMemo {
 public:
  struct Step {
    float log_prob;
    int next;
  };

  explicit LmMemo(const NgramScorer& lm) : lm_(&lm), end_(lm.Find(kSentenceEnd)) {}

  int Start() { return NumberOf(lm_->Start()); }
  Step Score(int state, int word) {
    const int known = step_index_.Find(PairKey(state, word));
    return known != IndexMap::kAbsent ? steps_[known] : Ask(state, word);
  }
  float Finish(int state) { return Score(state, end_).log_prob; }

  // To bound its memory, the owner of a large memo starts a new one and carries the live states over.
  size_t size() const { return steps_.size(); }
  int Adopt(const LmMemo& old, int state) { return NumberOf(old.states_[state]); }

 private:
  Step Ask(int state, int word);
  int NumberOf(const NgramScorer::State& state);

  const NgramScorer* lm_;
  int end_;
  std::vector<NgramScorer::State> states_;
  std::vector<Step> steps_;
  IndexMap state_index_, step_index_;
};

}  // namespace jebena
