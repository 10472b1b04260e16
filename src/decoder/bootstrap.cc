#include "decoder/bootstrap.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace jebena {
namespace {

// The word error rate of each draw. All systems get the same draws.
std::vector<double> DrawRates(const std::vector<WordErrors>& utterances, int replications) {
  Random random(0, "bootstrap");
  std::vector<double> rates(replications);
  for (double& rate : rates) {
    int64_t errors = 0, words = 0;
    for (size_t i = 0; i < utterances.size(); ++i) {
      const WordErrors& drawn = utterances[random.Below(utterances.size())];
      errors += drawn.total();
      words += drawn.words;
    }
    rate = 100 * static_cast<double>(errors) / static_cast<double>(std::max<int64_t>(words, 1));
  }
  return rates;
}

RateInterval IntervalOf(const std::vector<double>& rates) {
  constexpr double kDeviationsFor95Percent = 1.96;
  const auto count = static_cast<double>(rates.size());
  double mean = 0, variance = 0;
  for (const double rate : rates) mean += rate / count;
  for (const double rate : rates) variance += (rate - mean) * (rate - mean) / count;
  const double margin = kDeviationsFor95Percent * std::sqrt(variance);
  return {mean, mean - margin, mean + margin};
}

}  // namespace

RateInterval BootstrapInterval(const std::vector<WordErrors>& utterances, int replications) {
  return IntervalOf(DrawRates(utterances, replications));
}

double ChanceOfDifference(const std::vector<WordErrors>& first, const std::vector<WordErrors>& second,
                          int draws) {
  JEBENA_CHECK(first.size() == second.size());
  const auto difference = [&](const auto& sign) {
    int64_t sum = 0;
    for (size_t i = 0; i < first.size(); ++i) sum += sign() * (first[i].total() - second[i].total());
    return std::abs(sum);
  };
  const int64_t seen = difference([] { return 1; });
  Random random(0, "permutation");
  int as_large = 1;  // What was seen is one of the draws.
  for (int draw = 1; draw < draws; ++draw)
    as_large += difference([&] { return 2 * random.Below(2) - 1; }) >= seen;
  return static_cast<double>(as_large) / draws;
}

std::string BootstrapReport(Transcripts references, const std::vector<std::string>& hypothesis_rspecifiers,
                            const std::string& mode, int replications) {
  if (replications < 1) Fail("--replications must be at least 1");
  std::vector<Transcripts> systems;
  for (const std::string& rspecifier : hypothesis_rspecifiers) {
    systems.push_back(ReadTranscripts(rspecifier));
    if (mode == "present")
      std::erase_if(references,
                    [&](const auto& entry) { return !FindTranscript(systems.back(), entry.key); });
  }
  if (std::ranges::all_of(references, [](const auto& entry) { return entry.value.empty(); }))
    Fail("there are no reference words to score against");

  std::string report;
  std::vector<std::vector<double>> rates;
  for (size_t i = 0; i < systems.size(); ++i) {
    std::vector<WordErrors> utterances;
    InContext(hypothesis_rspecifiers[i], [&] {
      PairTranscripts(references, systems[i], mode, [&](WordSpan reference, WordSpan hypothesis) {
        utterances.emplace_back().Add(reference, hypothesis);
      });
    });
    rates.push_back(DrawRates(utterances, replications));
    const auto [mean, low, high] = IntervalOf(rates.back());
    report +=
        fmt::format("Set{}: %WER {:.2f} 95% Conf Interval [ {:.2f}, {:.2f} ]\n", i + 1, mean, low, high);
  }
  if (rates.size() == 2) {
    int better = 0;
    for (int i = 0; i < replications; ++i) better += rates[1][i] < rates[0][i];
    report += fmt::format("Probability of Set2 improving Set1: {:.2f}\n", 100.0 * better / replications);
  }
  return report;
}

}  // namespace jebena
