#include "lm/kneser_ney.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/log.h"

namespace jebena {
namespace {

// For the counts 0, 1, 2, and 3 or more.
using Discounts = std::array<double, 4>;

// n[k] is the number of n-grams of this order with count k. D(k) = k - (k + 1) Y n[k + 1] / n[k].
Discounts EstimateDiscounts(const std::array<double, 5>& n, int order) {
  const double y = n[1] / (n[1] + 2 * n[2]);
  Discounts discounts = {};
  for (int k = 1; k <= 3; ++k) {
    discounts[k] = k - (k + 1) * y * n[k + 1] / n[k];
    if (discounts[k] > 0 && discounts[k] < k) continue;
    Log("The text is too small or too regular to estimate the {}-gram discounts; using 0.5, 1 and 1.5",
        order);
    return {0, 0.5, 1, 1.5};
  }
  return discounts;
}

}  // namespace

KneserNeyEstimator::KneserNeyEstimator(int order)
    : order_(order), start_(model_.words.Add(kSentenceStart)), end_(model_.words.Add(kSentenceEnd)) {
  constexpr int kHighestOrder = 20;
  if (order < 1 || order > kHighestOrder)
    Fail("the order must be from 1 to {}, not {}", kHighestOrder, order);
  model_.Add(NgramModel::kRoot, start_);
}

void KneserNeyEstimator::AddWord(const std::string& word) {
  model_.Add(NgramModel::kRoot, model_.words.Add(word));
}

void KneserNeyEstimator::AddSentence(std::span<const std::string> words) {
  if (!words.empty() && words.front() == kSentenceStart) words = words.subspan(1);
  if (!words.empty() && words.back() == kSentenceEnd) words = words.first(words.size() - 1);
  std::vector<int> sentence = {start_};
  for (const std::string& word : words) {
    sentence.push_back(model_.words.Add(word));
    if (sentence.back() == start_ || sentence.back() == end_) {
      Fail("{} is inside a sentence; put each sentence on a line of its own", word);
    }
  }
  sentence.push_back(end_);
  for (size_t first = 0; first < sentence.size(); ++first) {
    int ngram = NgramModel::kRoot;
    for (size_t last = first; last < sentence.size() && last < first + order_; ++last) {
      ngram = model_.Add(ngram, sentence[last]);
      counts_.resize(model_.size());
      ++counts_[ngram];
    }
  }
}

std::vector<int64_t> KneserNeyEstimator::AdjustedCounts(const std::vector<int>& suffixes) const {
  std::vector<int64_t> adjusted(model_.size());
  for (int index = 1; index < model_.size(); ++index) ++adjusted[suffixes[index]];
  // An n-gram that no word comes before is of the highest order, or begins a sentence.
  for (int index = 1; index < counts_.size(); ++index) {
    if (adjusted[index] == 0) adjusted[index] = counts_[index];
  }
  adjusted[model_.Find(NgramModel::kRoot, start_)] = 0;
  return adjusted;
}

NgramModel KneserNeyEstimator::Estimate() && {
  if (counts_.empty()) Fail("the text has no sentences");
  const std::vector<int> suffixes = model_.Suffixes();
  const std::vector<int64_t> counts = AdjustedCounts(suffixes);

  // By history: how many extensions have each class of count, and their counts' sum. Integers keep the result
  // independent of the order of the sentences.
  struct Extensions {
    std::array<int, 4> by_count = {};
    int64_t total = 0;
  };
  std::vector<Extensions> extensions(model_.size());
  std::vector<std::array<double, 5>> counts_of_counts(model_.order() + 1);
  int num_unigrams = 0;
  for (int index = 1; index < model_.size(); ++index) {
    const NgramModel::Ngram& ngram = model_[index];
    ++extensions[ngram.history].by_count[std::min<int64_t>(counts[index], 3)];
    extensions[ngram.history].total += counts[index];
    if (counts[index] <= 4) ++counts_of_counts[ngram.order][counts[index]];
    num_unigrams += ngram.order == 1;
  }

  std::vector<double> probabilities(model_.size());
  probabilities[NgramModel::kRoot] = 1.0 / (num_unigrams - 1);  // <s> is never predicted.
  for (int order = 1; order <= model_.order(); ++order) {
    const Discounts discounts = EstimateDiscounts(counts_of_counts[order], order);
    for (int index = 1; index < model_.size(); ++index) {
      NgramModel::Ngram& ngram = model_[index];
      if (ngram.order != order) continue;
      const auto& [by_count, total] = extensions[ngram.history];
      const double taken =
          discounts[1] * by_count[1] + discounts[2] * by_count[2] + discounts[3] * by_count[3];
      const double kept = static_cast<double>(counts[index]) - discounts[std::min<int64_t>(counts[index], 3)];
      probabilities[index] = (kept + taken * probabilities[suffixes[index]]) / static_cast<double>(total);
      ngram.log_prob =
          ngram.word == start_ ? -HUGE_VALF : static_cast<float>(std::log10(probabilities[index]));
      if (order > 1)
        model_[ngram.history].backoff = static_cast<float>(std::log10(taken / static_cast<double>(total)));
    }
  }
  return std::move(model_);
}

}  // namespace jebena
