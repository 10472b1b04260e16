#include "report/comparison.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "data/text_pairs.h"
#include "decoder/bootstrap.h"
#include "letter_search/text_errors.h"

namespace jebena {
namespace {

constexpr int kDraws = 10000;
// Fewer give an interval that is much too narrow.
constexpr size_t kFewestUtterances = 10;

struct Scores {
  std::vector<WordErrors> words, characters;  // Of each utterance.
  TextErrors all;
};

Scores ScoresOf(const PairedTexts& paired) {
  Scores scores;
  for (const TextPair& pair : paired.pairs) {
    TextErrors errors;
    errors.Add(SplitWords(pair.reference), SplitWords(pair.hypothesis));
    scores.words.push_back(errors.words);
    scores.characters.push_back(errors.characters);
    scores.all.words += errors.words;
    scores.all.characters += errors.characters;
  }
  return scores;
}

std::string WithInterval(const std::string& line, const std::vector<WordErrors>& utterances) {
  if (utterances.size() < kFewestUtterances) return line + "\n";
  const RateInterval interval = BootstrapInterval(utterances, kDraws);
  return fmt::format("{} 95% interval {:.1f} to {:.1f}\n", line, std::max(interval.low, 0.0), interval.high);
}

std::string Verdict(std::span<const std::string> systems, const Scores& first, const Scores& second) {
  constexpr double kSignificant = 0.05;
  const WordErrors &a = first.all.words, &b = second.all.words;
  if (!std::ranges::equal(first.words, second.words, {}, &WordErrors::words, &WordErrors::words))
    return "They cannot be compared utterance by utterance, since they divide the reference differently.\n";
  if (a.total() == b.total()) return "Both make the same number of word errors.\n";
  const double points =
      100 * static_cast<double>(std::abs(a.total() - b.total())) / static_cast<double>(a.words);
  const std::string lead =
      fmt::format("{} is better by {:.2f} points of WER", systems[b.total() < a.total()], points);
  if (first.words.size() < kFewestUtterances) return lead + ".\n";
  const double p = ChanceOfDifference(first.words, second.words, kDraws);
  return fmt::format("{}, which {} (p = {:.2g}).\n", lead,
                     p < kSignificant ? "is more than chance" : "may be chance", p);
}

}  // namespace

std::string ScoreSystems(const std::string& references, std::span<const std::string> systems,
                         const ImportOptions& options) {
  std::string report;
  std::vector<Scores> all;
  for (const std::string& system : systems) {
    const PairedTexts paired = PairTexts(references, system, options);
    WarnOfUtterances(system + " lacks, whose words count as deleted", paired.without_hypothesis);
    WarnOfUtterances(references + " lacks, which are not scored", paired.without_reference);
    const Scores& scores = all.emplace_back(ScoresOf(paired));
    if (scores.all.words.words == 0) Fail("{} has no words to score against", references);
    report += fmt::format("{}: {} utterances, paired {}\n", system, paired.pairs.size(), paired.how);
    report += WithInterval(scores.all.WordLine(), scores.words);
    report += WithInterval(scores.all.CharacterLine(), scores.characters);
  }
  if (all.size() == 2) report += Verdict(systems, all[0], all[1]);
  if (all[0].words.size() < kFewestUtterances)
    report += fmt::format("Intervals and the test for chance need {} utterances.\n", kFewestUtterances);
  return report;
}

}  // namespace jebena
