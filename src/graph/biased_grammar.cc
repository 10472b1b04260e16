#include "graph/biased_grammar.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jebena {

std::map<int, double> CommonWords(const std::map<int, int64_t>& counts, int count) {
  std::vector<std::pair<int, int64_t>> words(counts.begin(), counts.end());
  std::ranges::stable_sort(words, std::greater(), &std::pair<int, int64_t>::second);
  words.resize(std::min<size_t>(words.size(), count));
  double total = 0;
  for (const auto& word : words) total += static_cast<double>(word.second);
  std::map<int, double> common;
  for (const auto& [word, times] : words) common[word] = static_cast<double>(times) / total;
  return common;
}

Fst BiasedGrammar(std::span<const int> transcript, const std::map<int, double>& common, int disambig) {
  constexpr double kBackoff = 0.01, kShareOfCommon = 0.5;
  const auto cost = [](double probability) { return static_cast<float>(-std::log(probability)); };
  Fst grammar;
  const int lost = grammar.AddState();
  // Epsilon stands for both ends.
  std::map<int, int> states = {{kEpsilon, grammar.start = grammar.AddState()}};
  std::map<int, std::multiset<int>> followers;
  std::map<int, double> unigram;
  for (size_t i = 0; i <= transcript.size(); ++i) {
    const int word = i < transcript.size() ? transcript[i] : kEpsilon;
    followers[i > 0 ? transcript[i - 1] : kEpsilon].insert(word);
    unigram[word] += (1 - kShareOfCommon) / static_cast<double>(transcript.size() + 1);
    if (!states.contains(word)) states[word] = grammar.AddState();
  }
  for (const auto& [word, probability] : common) unigram[word] += kShareOfCommon * probability;

  const auto add = [&](int from, int word, double probability) {
    if (word == kEpsilon) return static_cast<void>(grammar.states[from].final_cost = cost(probability));
    grammar.AddArc(from, {word, word, cost(probability), states.contains(word) ? states[word] : lost});
  };
  for (const auto& [word, probability] : unigram) add(lost, word, probability);
  for (const auto& [before, words] : followers) {
    for (auto word = words.begin(); word != words.end(); word = words.upper_bound(*word))
      add(states[before], *word, static_cast<double>(words.count(*word)) / static_cast<double>(words.size()));
    grammar.AddArc(states[before], {disambig, kEpsilon, cost(kBackoff), lost});
  }
  return grammar;
}

}  // namespace jebena
