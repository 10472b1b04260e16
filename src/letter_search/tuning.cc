#include "letter_search/tuning.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/log.h"
#include "base/progress.h"

namespace jebena {
namespace {

struct Range {
  Range(const char* name, float least, float most) : name(name), least(least), most(most) {
    if (!(least <= most && most - least < 1e6))
      Fail("--min-{0} and --max-{0} must be the ends of a range, not {1} and {2}", name, least, most);
  }

  // Rounded, so that two ways to one point give the same number.
  float Clamp(double value) const {
    return std::clamp(static_cast<float>(std::round(value * 1e4) / 1e4) + 0.0F, least, most);
  }
  // The point `steps` from `centre`, where `parts` steps cover the range.
  float Near(float centre, double steps, int parts) const {
    return Clamp(centre + steps * (most - least) / parts);
  }

  void WarnAtEnd(float best) const {
    const float margin = (most - least) / 20;
    const bool is_low = best < least + margin;
    if (is_low && least == 0 && name == "lm-weight") {
      Warn("The best --lm-weight is {}: the language model's probabilities hardly help on this set", best);
    } else if (is_low || best > most - margin) {
      Warn("The best --{0}, {1}, is at the end of its range; try a {2}-{0}", name, best,
           is_low ? "lower --min" : "higher --max");
    }
  }

  std::string name;
  float least, most;
};

class Tuner {
 public:
  Tuner(const LetterDecoder& decoder, const std::string& scores, const Transcripts& references,
        ThreadPool& pool)
      : decoder_(decoder), scores_(scores), references_(references), pool_(pool) {}

  void Propose(float lm_weight, float word_score) {
    const SearchWeights weights = {lm_weight, word_score, decoder_.weights().silence_score};
    if (std::ranges::count(trials_, weights, &Trial::weights) + std::ranges::count(proposed_, weights) == 0)
      proposed_.push_back(weights);
  }

  void RunRound() {
    if (proposed_.empty()) return;
    std::vector<TextErrors> errors(proposed_.size());
    Progress progress("utterances", std::ssize(references_));
    decoder_.DecodeTable(scores_, proposed_, pool_,
                         [&](const std::string& key, std::span<const Decoding> results) {
                           const std::vector<std::string>* reference = FindTranscript(references_, key);
                           if (reference == nullptr) Fail("utterance {} has scores but no transcript", key);
                           for (size_t i = 0; i < results.size(); ++i)
                             errors[i].Add(*reference, results[i].words);
                           progress.Advance();
                         });
    if (trials_.empty() && progress.done() < references_.size())
      Warn("Only {} of the {} transcripts have scores; the others are left out", progress.done(),
           references_.size());
    for (size_t i = 0; i < errors.size(); ++i) trials_.push_back({proposed_[i], errors[i]});
    proposed_.clear();

    const SearchWeights& usual = decoder_.weights();
    std::ranges::stable_sort(trials_, {}, [&](const Trial& trial) {
      // A word costs about 4 nats, so a unit of weight moves as much as 4 of word score.
      return std::tuple(trial.errors.words.total(), trial.errors.characters.total(),
                        std::hypot(4 * (trial.weights.lm_weight - usual.lm_weight),
                                   trial.weights.word_score - usual.word_score));
    });
    Log("Best of {} trials: --lm-weight={} --word-score={} {}", trials_.size(), best().lm_weight,
        best().word_score, trials_[0].errors.WordLine());
  }

  const SearchWeights& best() const { return trials_[0].weights; }
  const std::vector<Trial>& trials() const { return trials_; }

 private:
  const LetterDecoder& decoder_;
  const std::string& scores_;
  const Transcripts& references_;
  ThreadPool& pool_;
  std::vector<SearchWeights> proposed_;
  std::vector<Trial> trials_;
};

}  // namespace

void TuningOptions::Register(Options& options) {
  options.Add("min-lm-weight", &min_lm_weight, "The lowest language model weight to try");
  options.Add("max-lm-weight", &max_lm_weight, "The highest");
  options.Add("min-word-score", &min_word_score, "The lowest word score to try");
  options.Add("max-word-score", &max_word_score, "The highest");
  options.Add("coarse-points", &coarse_points, "How many values of each the first round tries");
  options.Add("refinements", &refinements, "Further rounds, each around the best and twice as fine");
}

std::vector<Trial> TuneWeights(const LetterDecoder& decoder, const std::string& scores_rspecifier,
                               const Transcripts& references, const TuningOptions& options,
                               ThreadPool& pool) {
  if (decoder.is_greedy()) Fail("greedy decoding has no weights to tune; give --lm or --lexicon");
  if (options.min_lm_weight < 0) Fail("--min-lm-weight must not be negative");
  if (options.coarse_points < 1 || options.coarse_points > 50) Fail("--coarse-points must be from 1 to 50");
  if (options.refinements < 0 || options.refinements > 10) Fail("--refinements must be from 0 to 10");
  const Range weight = decoder.has_lm() ? Range("lm-weight", options.min_lm_weight, options.max_lm_weight)
                                        : Range("lm-weight", 0, 0);
  const Range score("word-score", options.min_word_score, options.max_word_score);

  Tuner tuner(decoder, scores_rspecifier, references, pool);
  tuner.Propose(weight.Clamp(decoder.weights().lm_weight), score.Clamp(decoder.weights().word_score));
  int parts = options.coarse_points;
  for (int i = 0; i < parts; ++i) {
    for (int j = 0; j < parts; ++j)
      tuner.Propose(weight.Near(weight.least, i + 0.5, parts), score.Near(score.least, j + 0.5, parts));
  }
  tuner.RunRound();
  for (int round = 0; round < options.refinements; ++round) {
    parts *= 2;
    const SearchWeights centre = tuner.best();
    for (const int i : {-1, 0, 1}) {
      for (const int j : {-1, 0, 1})
        tuner.Propose(weight.Near(centre.lm_weight, i, parts), score.Near(centre.word_score, j, parts));
    }
    tuner.RunRound();
  }
  weight.WarnAtEnd(tuner.best().lm_weight);
  score.WarnAtEnd(tuner.best().word_score);
  return tuner.trials();
}

}  // namespace jebena
