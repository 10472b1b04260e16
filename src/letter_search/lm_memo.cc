#include "letter_search/lm_memo.h"

#include <algorithm>
#include <numbers>

#include "base/random.h"

namespace jebena {

float NaturalScore(const NgramScorer& lm, NgramScorer::State& state, int word) {
  return std::clamp(lm.Score(state, word), -1e4F, 1e4F) * std::numbers::ln10_v<float>;
}

LmMemo::Step LmMemo::Ask(int state, int word) {
  NgramScorer::State next = states_[state];
  const float log_prob = NaturalScore(*lm_, next, word);
  step_index_.Insert(PairKey(state, word), static_cast<int>(steps_.size()));
  return steps_.emplace_back(Step{log_prob, NumberOf(next)});
}

int LmMemo::NumberOf(const NgramScorer::State& state) {
  uint64_t hash = state.size;
  for (int i = 0; i < state.size; ++i) hash = MixBits(MixBits(hash) + state.numbers[i]);
  const int number = state_index_.Insert(hash, static_cast<int>(states_.size()));
  if (number == states_.size()) states_.push_back(state);
  return number;
}

}  // namespace jebena
