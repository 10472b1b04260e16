#include "adapt/pronouncer.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/unicode.h"
#include "data/sentences.h"
#include "lm/kneser_ney.h"

namespace jebena {
namespace {

constexpr int kMostPhones = 2, kOrder = 6;

// All the ways to cut one entry into graphones, as paths through the points (letters done, phones done).
struct Cuttings {
  struct Step {
    int from, to, graphone;
  };

  // A graphone is named by its letter and its phones.
  Cuttings(const std::vector<std::string>& letters, const Phones& phones, SymbolTable& graphones) {
    const int rows = static_cast<int>(letters.size()), width = static_cast<int>(phones.size()) + 1;
    points = (rows + 1) * width;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < width && j <= kMostPhones * i; ++j) {
        std::string name = letters[i];
        for (int to = j; to < width && to <= j + kMostPhones; ++to) {
          if (to > j) name += " " + phones[to - 1];
          if (width - 1 - to <= kMostPhones * (rows - 1 - i))
            steps.push_back({i * width + j, (i + 1) * width + to, graphones.Add(name)});
        }
      }
    }
  }

  void AddExpectedCounts(std::span<const double> probabilities, std::span<double> counts) const {
    std::vector<double> before(points), after(points);
    before.front() = after.back() = 1;
    for (const Step& step : steps) before[step.to] += before[step.from] * probabilities[step.graphone];
    for (auto step = steps.rbegin(); step != steps.rend() && before.back() > 0; ++step) {
      const double rest = probabilities[step->graphone] * after[step->to];
      after[step->from] += rest;
      counts[step->graphone] += before[step->from] * rest / before.back();
    }
  }

  // Empty if there is none, as for an abbreviation that is said in full.
  std::vector<int> Best(std::span<const double> probabilities) const {
    std::vector<std::pair<double, const Step*>> best(points);
    best[0].first = 1;
    for (const Step& step : steps) {
      if (const double way = best[step.from].first * probabilities[step.graphone]; way > best[step.to].first)
        best[step.to] = {way, &step};
    }
    std::vector<int> graphones;
    for (const Step* step = best.back().second; step != nullptr; step = best[step->from].second)
      graphones.insert(graphones.begin(), step->graphone);
    return graphones;
  }

  int points;
  std::vector<Step> steps;  // In the order of their letters.
};

}  // namespace

Pronouncer::Pronouncer(const std::vector<std::pair<std::string, Phones>>& lexicon) {
  constexpr size_t kEnoughToCount = 20'000;
  constexpr int kPasses = 8;
  SymbolTable graphones;
  const auto cuttings_of = [&](const auto& entry) {
    return Cuttings(WholeLetters(FoldCase(entry.first)), entry.second, graphones);
  };
  std::vector<Cuttings> sample;
  for (size_t i = 0; i < lexicon.size(); i += 1 + lexicon.size() / kEnoughToCount)
    sample.push_back(cuttings_of(lexicon[i]));
  // At first one phone for each letter is the likeliest.
  std::vector<double> probabilities;
  for (const int graphone : graphones.Numbers())
    probabilities.push_back(SplitWords(graphones.Symbol(graphone)).size() == 2 ? 1 : 0.1);
  for (int pass = 0; pass < kPasses; ++pass) {
    std::vector<double> counts(probabilities.size());
    for (const Cuttings& entry : sample) entry.AddExpectedCounts(probabilities, counts);
    for (size_t i = 0; i < counts.size(); ++i)
      probabilities[i] = (counts[i] + 1e-6) / static_cast<double>(sample.size());
  }

  KneserNeyEstimator estimator(kOrder);
  for (const auto& entry : lexicon) {
    const Cuttings cuttings = cuttings_of(entry);
    for (const Cuttings::Step& step : cuttings.steps)
      probabilities.resize(std::max<size_t>(probabilities.size(), step.graphone + 1), 1e-9);
    std::vector<std::string> sentence;
    for (const int graphone : cuttings.Best(probabilities)) sentence.push_back(graphones.Symbol(graphone));
    if (!sentence.empty()) estimator.AddSentence(sentence);
  }
  ngrams_ = std::move(estimator).Estimate();
  for (const int word : ngrams_.words.Numbers()) {
    const auto [letter, phones] = SplitFirstWord(ngrams_.words.Symbol(word));
    by_letter_[letter].push_back({word, SplitWords(phones)});
  }
}

std::vector<Phones> Pronouncer::Pronounce(const std::string& word) const {
  constexpr size_t kBeam = 30, kMostWays = 3;
  constexpr double kClose = 0.5;  // In log10.
  struct Way {
    double log_prob;
    std::vector<int> history;
    Phones phones;
  };
  std::vector<Way> ways = {{0, {ngrams_.words.Number(kSentenceStart)}, {}}};
  std::vector<std::string> letters = WholeLetters(FoldCase(word));
  letters.emplace_back(kSentenceEnd);
  for (const std::string& letter : letters) {
    const auto graphones = by_letter_.find(by_letter_.contains(letter) ? letter : WithoutAccents(letter));
    if (graphones == by_letter_.end()) return {};
    for (const Way& way : std::exchange(ways, {})) {
      const std::span<const int> recent =
          std::span(way.history).last(std::min<size_t>(way.history.size(), kOrder - 1));
      for (const Graphone& graphone : graphones->second) {
        Way& longer = ways.emplace_back(way);
        longer.log_prob += ngrams_.LogProb(recent, graphone.word);
        longer.history.push_back(graphone.word);
        std::ranges::copy(graphone.phones, std::back_inserter(longer.phones));
      }
    }
    std::ranges::stable_sort(ways, std::greater(), &Way::log_prob);
    ways.resize(std::min(ways.size(), kBeam));
  }
  std::erase_if(ways, [](const Way& way) { return way.phones.empty(); });
  std::vector<Phones> best;
  for (const Way& way : ways) {
    if (best.size() < kMostWays && way.log_prob > ways[0].log_prob - kClose &&
        std::ranges::count(best, way.phones) == 0)
      best.push_back(way.phones);
  }
  return best;
}

}  // namespace jebena
