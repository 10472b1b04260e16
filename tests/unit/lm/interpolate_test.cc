#include "lm/interpolate.h"

#include "base/random.h"
#include "base/text.h"
#include "lm/kneser_ney.h"
#include "support/support.h"

namespace jebena {
namespace {

// Sentences of the letters from `first`, each of which mostly follows the one before.
std::vector<std::string> LetterSentences(char first, int count, Random random) {
  std::vector<std::string> sentences(count);
  for (std::string& sentence : sentences) {
    for (int n = 0, at = random.Below(5); n < 6; ++n, at = (at + 1 + (random.Below(4) == 0)) % 5)
      sentence += {static_cast<char>(first + at), ' '};
  }
  return sentences;
}

NgramModel ModelOfSentences(const std::vector<std::string>& sentences, int order) {
  KneserNeyEstimator estimator(order);
  for (const std::string& sentence : sentences) estimator.AddSentence(SplitWords(sentence));
  return std::move(estimator).Estimate();
}

TEST(Interpolate, GivesDistributionsThatMixTheTwo) {
  const NgramModel first = ModelOfSentences(LetterSentences('a', 60, Random(0, "first")), 3);
  const NgramModel second = ModelOfSentences(LetterSentences('d', 60, Random(0, "second")), 2);
  const NgramModel mixed = Interpolate(first, second, 0.8);
  const auto prob = [](const NgramModel& model, const std::string& before, const std::string& word) {
    return std::pow(10, model.LogProb({{model.words.Number(before)}}, model.words.Number(word)));
  };
  EXPECT_NEAR(prob(mixed, "d", "e"), 0.8 * prob(first, "d", "e") + 0.2 * prob(second, "d", "e"), 1e-6);
  for (const int one : mixed.words.Numbers()) {
    for (const int two : mixed.words.Numbers()) {
      double sum = 0;
      for (const int word : mixed.words.Numbers()) sum += std::pow(10, mixed.LogProb({{one, two}}, word));
      EXPECT_NEAR(sum, 1, 1e-4);
    }
  }
  EXPECT_REFUSED(Interpolate(first, second, 1), "between 0 and 1");
}

TEST(Interpolate, ByHistoryFollowsTheModelThatKnowsTheWordsSoFar) {
  const NgramModel first = ModelOfSentences(LetterSentences('a', 60, Random(0, "first")), 2);
  const NgramModel second = ModelOfSentences(LetterSentences('d', 60, Random(0, "second")), 2);
  const NgramModel mixed = Interpolate(first, second, 0.8, /*by_history=*/true);
  const auto prob = [](const NgramModel& model, std::vector<int> before, const std::string& word) {
    return std::pow(10, model.LogProb(before, model.words.Number(word)));
  };
  const auto pair = [&](const NgramModel& model, const std::string& one, const std::string& two) {
    return prob(model, {}, one) * prob(model, {model.words.Number(one)}, two);
  };
  // So it is whole runs of words that are mixed, and only the first model has an "a".
  EXPECT_NEAR(pair(mixed, "d", "e"), 0.8 * pair(first, "d", "e") + 0.2 * pair(second, "d", "e"), 1e-6);
  EXPECT_NEAR(pair(mixed, "a", "b"), 0.8 * pair(first, "a", "b"), 1e-6);
  for (const int one : mixed.words.Numbers()) {
    double sum = 0;
    for (const int word : mixed.words.Numbers()) sum += std::pow(10, mixed.LogProb({{one}}, word));
    EXPECT_NEAR(sum, 1, 1e-4);
  }
}

TEST(Interpolate, FindsTheShareOfEachSourceInHeldOutText) {
  std::vector<std::string> held_out = LetterSentences('a', 30, Random(1, "first"));
  for (const std::string& sentence : LetterSentences('m', 70, Random(1, "second")))
    held_out.push_back(sentence);
  EXPECT_NEAR(
      BestInterpolationWeight(ModelOfSentences(LetterSentences('a', 60, Random(0, "first")), 2),
                              ModelOfSentences(LetterSentences('m', 60, Random(0, "second")), 2), held_out),
      0.3, 0.02);
}

}  // namespace
}  // namespace jebena
