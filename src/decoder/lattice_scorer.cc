#include "decoder/lattice_scorer.h"

#include <algorithm>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "decoder/lattice_ops.h"

namespace jebena {

void ScoringOptions::Register(Options& options) {
  options.Add("min-lmwt", &min_lmwt, "The lowest language model weight, which divides acoustic costs");
  options.Add("max-lmwt", &max_lmwt, "The highest");
  options.Add("word-ins-penalty", &word_ins_penalty, "The costs per word to try, with commas between");
}

LatticeScorer::LatticeScorer(const ScoringOptions& options, Transcripts references, SymbolTable words)
    : references_(std::move(references)), words_(std::move(words)) {
  constexpr int kDefaultWeight = 10, kHighestWeight = 1000;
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
  const auto is_default = [](const Setting& s) {
    return s.weight == kDefaultWeight && Parse<float>(s.penalty) == 0;
  };
  default_setting_ = static_cast<int>(std::ranges::find_if(settings_, is_default) - settings_.begin());
  if (default_setting_ == num_candidates_) settings_.push_back({kDefaultWeight, "0.0"});
}

void LatticeScorer::Add(const std::string& key, CompactLattice lattice) {
  if (!FindTranscript(references_, key)) Fail("it has no reference; the lattices are of another data folder");
  if (hypotheses_.contains(key)) Fail("it has two lattices; remove those of an earlier decoding");
  SortLattice(lattice);
  Hypotheses& hypotheses = hypotheses_[key];
  for (const Setting& setting : settings_) {
    const LatticeScale scale = {.acoustic = 1 / static_cast<float>(setting.weight)};
    const std::vector<int> words = ContentsOf(BestPath(lattice, scale, Parse<float>(setting.penalty))).words;
    const auto known = std::ranges::find(hypotheses.distinct, words);
    hypotheses.of_setting.push_back(static_cast<int>(known - hypotheses.distinct.begin()));
    if (known == hypotheses.distinct.end()) hypotheses.distinct.push_back(words);
  }
}

std::vector<std::string> LatticeScorer::Hypothesis(const std::string& key, int setting) const {
  std::vector<std::string> text;
  if (const auto entry = hypotheses_.find(key); entry != hypotheses_.end()) {
    for (const int word : entry->second.distinct[entry->second.of_setting[setting]]) {
      text.push_back(PlainText(words_.Symbol(word)));
    }
  }
  return text;
}

WordErrors LatticeScorer::Errors(int setting) const {
  WordErrors errors;
  for (const auto& [key, reference] : references_) errors.Add(reference, Hypothesis(key, setting));
  errors.absent = static_cast<int>(references_.size() - hypotheses_.size());
  return errors;
}

void LatticeScorer::Write(const std::string& folder) const {
  if (hypotheses_.empty()) Fail("there are no lattices to score");
  std::vector<WordErrors> errors;
  errors.reserve(settings_.size());
  for (int setting = 0; setting < settings_.size(); ++setting) errors.push_back(Errors(setting));
  if (errors[0].absent > 0)
    Warn("{} utterances have no lattice; all their words count as deleted", errors[0].absent);
  const auto best = static_cast<int>(
      std::ranges::min_element(std::span(errors).first(num_candidates_), {}, &WordErrors::total) -
      std::span(errors).begin());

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
  for (const auto& [name, setting] :
       {std::pair("default_wer", default_setting_), std::pair("best_wer", best)}) {
    WriteFile(folder + "/scoring_kaldi/" + name,
              fmt::format("{} {}\n", errors[setting].Headline(), path(setting)));
  }
}

}  // namespace jebena
