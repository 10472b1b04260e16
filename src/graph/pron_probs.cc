#include "graph/pron_probs.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_update.h"
#include "base/text.h"
#include "graph/dictionary.h"

namespace jebena {
namespace {

constexpr double kPriorGaps = 2;

std::string NameOf(const Pronunciation& entry) { return entry.word + " " + Join(entry.phones, " "); }

double TwoDecimals(double value) { return Parse<double>(fmt::format("{:.2f}", value)); }

void SetProbabilities(std::map<std::string, double> uses, bool max_normalize,
                      std::vector<Pronunciation>& lexicon) {
  std::map<std::string, double> norms;
  for (Pronunciation& entry : lexicon) {
    const auto used = uses.extract(NameOf(entry));
    entry.probability = 1 + (used ? used.mapped() : 0);
    double& norm = norms[entry.word];
    norm = max_normalize ? std::max(norm, entry.probability) : norm + entry.probability;
  }
  for (Pronunciation& entry : lexicon) entry.probability /= norms[entry.word];
  for (const auto& [name, count] : uses) {
    if (!name.starts_with("<eps>")) {
      Fail(
          "the lexicon lacks the counted pronunciation {}; use the dictionary of the alignments, and the "
          "counts without word positions (*_nowb.txt)",
          Excerpt(name));
    }
  }
}

class SilenceModel {
 public:
  explicit SilenceModel(const PronCounts& counts) : counts_(counts) {
    double silent = 0, all = 0;
    for (const auto& [name, four] : counts.neighbours) {
      silent += four[PronCounts::kSilenceBefore];
      all += four[PronCounts::kSilenceBefore] + four[PronCounts::kSpeechBefore];
    }
    if (all == 0) Fail("the counts of silences are all zero");
    overall_ = TwoDecimals(silent / all);
    for (const auto& [names, count] : counts.pairs) {
      // As in Kaldi's dictionaries, the start of a sentence predicts no silence here.
      const double probability = names.first == "<s>" ? 0 : ProbabilityAfter(names.first);
      predicted_[names.second][0] += count * probability;
      predicted_[names.second][1] += count * (1 - probability);
    }
  }

  double overall() const { return overall_; }

  double ProbabilityAfter(const std::string& name) const {
    const double silent = Count(name, PronCounts::kSilenceAfter),
                 spoken = Count(name, PronCounts::kSpeechAfter);
    return std::clamp(TwoDecimals((silent + kPriorGaps * overall_) / (silent + spoken + kPriorGaps)), 0.01,
                      0.99);
  }

  // `gap` is kSilenceBefore or kSpeechBefore.
  double Factor(const std::string& name, PronCounts::Neighbour gap) const {
    const auto predicted = predicted_.find(name);
    return (Count(name, gap) + kPriorGaps) /
           ((predicted == predicted_.end() ? 0 : predicted->second[gap]) + kPriorGaps);
  }

  std::string Columns(const std::string& name) const {
    return fmt::format("{:.2f} {:.2f} {:.2f}", ProbabilityAfter(name),
                       std::max(Factor(name, PronCounts::kSilenceBefore), 0.01),
                       std::max(Factor(name, PronCounts::kSpeechBefore), 0.01));
  }

 private:
  double Count(const std::string& name, PronCounts::Neighbour which) const {
    const auto four = counts_.neighbours.find(name);
    return four == counts_.neighbours.end() ? 0 : four->second[which];
  }

  const PronCounts& counts_;
  double overall_;
  std::map<std::string, std::array<double, 2>> predicted_;
};

}  // namespace

void AddPronProbabilities(const std::string& source, const PronCounts& counts, bool max_normalize,
                          const std::string& target) {
  std::error_code ignored;
  if (std::filesystem::equivalent(source, target, ignored))
    Fail("the output folder must not be the input {}", source);
  std::vector<Pronunciation> lexicon = Dictionary::FromFolder(source).lexicon;
  SetProbabilities(counts.uses, max_normalize, lexicon);

  std::map<std::string, std::string> files;
  for (const Pronunciation& entry : lexicon) {
    files["lexicon.txt"] += NameOf(entry) + "\n";
    files["lexiconp.txt"] +=
        fmt::format("{} {:.6g} {}\n", entry.word, entry.probability, Join(entry.phones, " "));
  }
  if (!counts.neighbours.empty()) {
    const SilenceModel model(counts);
    for (const Pronunciation& entry : lexicon) {
      files["lexiconp_silprob.txt"] += fmt::format("{} {:.6g} {} {}\n", entry.word, entry.probability,
                                                   model.Columns(NameOf(entry)), Join(entry.phones, " "));
    }
    files["silprob.txt"] =
        fmt::format("<s> {:.2f}\n</s>_s {:.15g}\n</s>_n {:.15g}\noverall {:.2f}\n",
                    model.ProbabilityAfter("<s>"), model.Factor("</s>", PronCounts::kSilenceBefore),
                    model.Factor("</s>", PronCounts::kSpeechBefore), model.overall());
  }
  for (const char* name :
       {"silence_phones.txt", "nonsilence_phones.txt", "optional_silence.txt", "extra_questions.txt"}) {
    if (const std::string path = fmt::format("{}/{}", source, name); FileExists(path))
      files[name] = ReadFile(path);
  }

  FolderFiles all(files.begin(), files.end());
  for (const char* name : {"lexiconp_silprob.txt", "silprob.txt", "extra_questions.txt"})
    all.try_emplace(name);
  UpdateFolder(target, all);
}

}  // namespace jebena
