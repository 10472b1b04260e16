#include "lm/interpolate.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "lm/prune.h"

namespace jebena {
namespace {

// Of the last word, after the others.
double Probability(const NgramModel& model, std::span<const std::string> words) {
  words = words.last(std::min<size_t>(words.size(), model.order()));
  std::vector<int> numbers;
  for (const std::string& word : words) numbers.push_back(model.words.Find(word).value_or(-1));
  return std::pow(10, model.LogProb(std::span(numbers).first(numbers.size() - 1), numbers.back()));
}

// Of all the words in a row, wherever they begin.
double JointProbability(const NgramModel& model, std::span<const std::string> words) {
  double joint = 1;
  for (size_t length = 1; length <= words.size(); ++length)
    joint *= words[length - 1] == kSentenceStart ? 1 : Probability(model, words.first(length));
  return joint;
}

}  // namespace

NgramModel Interpolate(const NgramModel& first, const NgramModel& second, double weight, bool by_history) {
  if (!(weight > 0 && weight < 1)) Fail("the weight must lie between 0 and 1, and {} does not", weight);
  NgramModel mixed;
  std::vector<std::string> words;
  for (const NgramModel* model : {&first, &second}) {
    std::vector<int> new_index(model->size(), NgramModel::kRoot);
    for (int index = 1; index < model->size(); ++index) {
      words.clear();
      for (int at = index; at != NgramModel::kRoot; at = (*model)[at].history)
        words.insert(words.begin(), model->words.Symbol((*model)[at].word));
      new_index[index] = mixed.Add(new_index[(*model)[index].history], mixed.words.Add(words.back()));
      const auto history = std::span(words).first(by_history ? words.size() - 1 : 0);
      const double a = weight * JointProbability(first, history),
                   b = (1 - weight) * JointProbability(second, history);
      const double mean =
          std::lerp(Probability(second, words), Probability(first, words), a + b > 0 ? a / (a + b) : weight);
      mixed[new_index[index]].log_prob = std::max(static_cast<float>(std::log10(mean)), kArpaLogZero);
    }
  }
  ComputeBackoffs(mixed);
  return mixed;
}

double BestInterpolationWeight(const NgramModel& first, const NgramModel& second,
                               const std::vector<std::string>& sentences) {
  constexpr int kSteps = 100;
  constexpr double kLeastShare = 0.02;
  std::vector<std::pair<double, double>> both;
  for (const std::string& sentence : sentences) {
    const auto words = SplitWords(fmt::format("{} {} {}", kSentenceStart, sentence, kSentenceEnd));
    for (size_t length = 2; length <= words.size(); ++length) {
      const auto so_far = std::span(words).first(length);
      const double a = Probability(first, so_far), b = Probability(second, so_far);
      if (a + b > 0) both.emplace_back(a, b);
    }
  }
  if (both.empty()) Fail("there are no sentences to choose the weight on");
  double weight = 0.5;
  for (int step = 0; step < kSteps; ++step) {
    double share = 0;
    for (const auto& [a, b] : both) share += weight * a / std::lerp(b, a, weight);
    weight = std::clamp(share / static_cast<double>(both.size()), kLeastShare, 1 - kLeastShare);
  }
  return weight;
}

}  // namespace jebena
