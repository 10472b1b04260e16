#include "decoder/lattice_scorer.h"

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/word_pieces.h"
#include "decoder/bayes_risk.h"
#include "decoder/lattice_ops.h"

namespace jebena {
namespace {
constexpr int kDefaultWeight = 10;
}  // namespace

void ScoringOptions::Register(Options& options) {
  options.Add("min-lmwt", &min_lmwt, "The lowest language model weight, which divides acoustic costs");
  options.Add("max-lmwt", &max_lmwt, "The highest");
  options.Add("word-ins-penalty", &word_ins_penalty, "The costs per word to try, with commas between");
  options.Add("smooth", &smooth,
              "Choose a setting by its neighbours' errors too, which is steadier on a small held-out set");
  options.Add("decode-mbr", &decode_mbr, "Take the words with the fewest expected errors, not the best path");
  options.Add("default-too", &default_too, "Also score at weight 10 with no penalty, into default_wer");
}

LatticeScorer::LatticeScorer(const ScoringOptions& options, Transcripts references, SymbolTable words)
    : references_(std::move(references)),
      words_(std::move(words)),
      smooth_(options.smooth),
      decode_mbr_(options.decode_mbr) {
  constexpr int kHighestWeight = 1000;
  if (options.min_lmwt < 1 || options.min_lmwt > options.max_lmwt || options.max_lmwt > kHighestWeight) {
    Fail("--min-lmwt and --max-lmwt must be in order, from 1 to {}", kHighestWeight);
  }
  for (const std::string& penalty : Split(options.word_ins_penalty, ",")) {
    InContext("--word-ins-penalty", [&] { Parse<float>(penalty); });
    for (int weight = options.min_lmwt; weight <= options.max_lmwt; ++weight)
      settings_.push_back({weight, penalty});
  }
  if (settings_.empty()) Fail("--word-ins-penalty lists no penalty");
  num_candidates_ = static_cast<int>(settings_.size());
  if (!options.default_too) return;
  const auto is_default = [](const Setting& s) {
    return s.weight == kDefaultWeight && Parse<float>(s.penalty) == 0;
  };
  default_setting_ = static_cast<int>(std::ranges::find_if(settings_, is_default) - settings_.begin());
  if (*default_setting_ == num_candidates_) settings_.push_back({kDefaultWeight, "0.0"});
}

void LatticeScorer::Add(const std::string& key, CompactLattice lattice) {
  if (!FindTranscript(references_, key)) Fail("it has no reference; the lattices are of another data folder");
  if (hypotheses_.contains(key)) Fail("it has two lattices; remove those of an earlier decoding");
  SortLattice(lattice);
  Hypotheses& hypotheses = hypotheses_[key];
  for (const Setting& setting : settings_) {
    const std::vector<std::string> words = Decode(lattice, setting);
    const auto known = std::ranges::find(hypotheses.distinct, words);
    hypotheses.of_setting.push_back(static_cast<int>(known - hypotheses.distinct.begin()));
    if (known == hypotheses.distinct.end()) hypotheses.distinct.push_back(words);
  }
}

std::vector<std::string> LatticeScorer::Decode(const CompactLattice& lattice, const Setting& setting) const {
  // Paths outside this beam have next to no probability.
  constexpr float kBeam = 8;
  const LatticeScale scale = {.acoustic = 1 / static_cast<float>(setting.weight)};
  const auto penalty = Parse<float>(setting.penalty);
  std::vector<std::string> text;
  if (!decode_mbr_ || lattice.start == kNoState) {
    for (const int word : ContentsOf(BestPath(lattice, scale, penalty)).words)
      text.push_back(PlainText(words_.Symbol(word)));
    return JoinPieces(text);
  }
  CompactLattice likely = lattice;
  Scale(likely, scale);
  AddWordPenalty(likely, penalty);
  Prune(likely, kBeam);
  SymbolTable joined;
  if (has_pieces_) Prune(likely = JoinPieces(std::move(likely), words_, joined), kBeam);
  for (const TimedWord& word : MinimizeBayesRisk(std::move(likely)).words)
    text.push_back(PlainText((has_pieces_ ? joined : words_).Symbol(word.word)));
  return text;
}

std::vector<std::string> LatticeScorer::Hypothesis(const std::string& key, int setting) const {
  const auto entry = hypotheses_.find(key);
  if (entry == hypotheses_.end()) return {};
  return entry->second.distinct[entry->second.of_setting[setting]];
}

WordErrors LatticeScorer::Errors(int setting) const {
  WordErrors errors;
  for (const auto& [key, reference] : references_) errors.Add(reference, Hypothesis(key, setting));
  errors.absent = static_cast<int>(references_.size() - hypotheses_.size());
  return errors;
}

int LatticeScorer::Best(const std::vector<WordErrors>& errors) const {
  // The widths of a Gaussian window. Where the errors are level, a slight pull leads to the usual setting.
  constexpr double kWeightWidth = 1.5, kPenaltyWidth = 0.5, kPull = 1e-3;
  const auto distance = [](const Setting& a, const Setting& b) {
    return std::hypot((a.weight - b.weight) / kWeightWidth,
                      (Parse<double>(a.penalty) - Parse<double>(b.penalty)) / kPenaltyWidth);
  };
  const auto cost = [&](int setting) {
    if (!smooth_) return static_cast<double>(errors[setting].total());
    double sum = 0, shares = 0;
    for (int other = 0; other < num_candidates_; ++other) {
      const double share = std::exp(-std::pow(distance(settings_[setting], settings_[other]), 2) / 2);
      sum += share * static_cast<double>(errors[other].total());
      shares += share;
    }
    return sum / shares + kPull * distance(settings_[setting], {kDefaultWeight, "0"});
  };
  std::vector<double> costs(num_candidates_);
  for (int setting = 0; setting < num_candidates_; ++setting) costs[setting] = cost(setting);
  return static_cast<int>(std::ranges::min_element(costs) - costs.begin());
}

void LatticeScorer::Write(const std::string& folder) const {
  if (hypotheses_.empty()) Fail("there are no lattices to score");
  std::vector<WordErrors> errors;
  errors.reserve(settings_.size());
  for (int setting = 0; setting < settings_.size(); ++setting) errors.push_back(Errors(setting));
  if (errors[0].absent > 0)
    Warn("{} utterances have no lattice; all their words count as deleted", errors[0].absent);
  const int best = Best(errors);

  const auto path = [&](int s) {
    return fmt::format("{}/wer_{}_{}", folder, settings_[s].weight, settings_[s].penalty);
  };
  MakeFolder(folder + "/scoring_kaldi");
  for (int setting = 0; setting < settings_.size(); ++setting)
    WriteFile(path(setting), errors[setting].Report());
  std::string transcripts;
  for (const auto& reference : references_) {
    transcripts += reference.key;
    for (const std::string& word : Hypothesis(reference.key, best)) transcripts += " " + word;
    transcripts += "\n";
  }
  WriteFile(folder + "/scoring_kaldi/best.txt", transcripts);
  const auto name_setting = [&](const char* file, int setting) {
    WriteFile(folder + "/scoring_kaldi/" + file,
              fmt::format("{} {}\n", errors[setting].Headline(), path(setting)));
  };
  if (default_setting_) name_setting("default_wer", *default_setting_);
  name_setting("best_wer", best);
}

}  // namespace jebena
