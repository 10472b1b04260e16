#include "check/check.h"

#include <algorithm>
#include <filesystem>
#include <list>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"
#include "check/remarks.h"
#include "data/dictionary.h"
#include "image/line_corpus.h"
#include "lm/arpa.h"
#include "lm/unknown_words.h"

namespace jebena {
namespace {

struct CheckedSet {
  std::string name;
  ImportedData imported;
  Survey survey;
  Remarks remarks = {};
};

// Telephone speech is best modelled at its own rate.
int ModelRate(const Survey& train) {
  constexpr int kWide = 16000, kNarrow = 8000;
  double narrow = 0;
  for (const auto& [rate, seconds] : train.seconds_by_rate) narrow += rate < kWide ? seconds : 0;
  return 2 * narrow > train.seconds ? kNarrow : kWide;
}

IdSet WordsOfLexicon(const std::string& name) {
  IdSet words;
  for (const auto& [word, pronunciations] : ReadDictionary(name)) words.insert(word);
  return words;
}

// The parts of a corpus of line images, as egs/handwriting takes them. None for any other source.
std::vector<std::string> SetsOfLines(const std::string& source) {
  try {
    if (!HoldsLineImages(source)) return {};
  } catch (const Error&) {
    return {};  // The importer of speech meets the same fault, and lists it.
  }
  for (const char* ending : {".tsv", ""}) {
    std::vector<std::string> parts;
    for (const char* name : {"train", "dev", "test"}) {
      const std::string part = fmt::format("{}/{}{}", source, name, ending);
      if (!FileExists(part) && parts.empty()) break;
      if (FileExists(part)) parts.push_back(part);
    }
    if (!parts.empty()) return parts;
  }
  return {source};
}

// For the lines that are cut out of pages.
struct ScratchFolder {
  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr) FailWithErrno("cannot create {}", path);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "jebena-lines.XXXXXX";
};

ImportedData ImportSetOfLines(const std::string& source, const ScratchFolder& scratch) {
  ImportedData set;
  try {
    if (!FileExists(source + "/images.scp")) return ImportLines(source, {}, scratch.path);
    if (!FileExists(source + "/text")) Fail("{}/text is missing", source);
    set.origins = ReadOrigins(source);
    set.data = DataDir::Read(source);
    for (const auto& [id, speaker] : set.data.utt2spk())
      set.origins.emplace(id, fmt::format("{}, line '{}'", source, id));
  } catch (const Error& error) {
    set.problems.emplace_back(error.what());
  }
  return set;
}

class Checker {
 public:
  explicit Checker(const CheckOptions& options) : options_(options), pool_(options.num_threads) {}

  void AddSet(const std::string& name, ImportedData imported) {
    Survey survey(imported, sets_.empty(), options_.headers_only, pool_);
    // With nothing read, the problem is one of the whole file, and there is nothing to go on with.
    for (const std::string& problem : imported.problems)
      (options_.skip_bad && imported.size() > 0 ? left_out_ : errors_).push_back(problem);
    for (const auto& [id, cause] : survey.bad)
      (options_.skip_bad ? left_out_ : errors_).push_back(imported.origins.at(id) + ": " + cause);
    for (const auto& [id, cause] : survey.unfit) left_out_.push_back(imported.origins.at(id) + ": " + cause);
    if (survey.usable.empty() && imported.size() > 0)
      errors_.push_back(name + " has no utterance that can be used");
    sets_.push_back({name, std::move(imported), std::move(survey)});
  }

  void Describe() {
    const Survey& train = sets_[0].survey;
    rate_ = options_.sample_frequency > 0 ? options_.sample_frequency : ModelRate(train);
    for (CheckedSet& set : sets_) {
      DescribeSet(set.survey, set.imported.origins, rate_, set.remarks);
      if (&set.survey != &train) CompareSets(train, set.survey, set.imported.origins, set.remarks);
    }
    if (train.usable.empty() || train.of_images) return;
    JudgeAmount(train.seconds, options_.parameters, sets_[0].remarks,
                train.seconds < kLeastSecondsOfSpeech ? MeasureTheRest() : OtherSpeech());
  }

  void CountUnknownWords(const std::string& file, IdSet (*read)(const std::string&)) {
    if (file.empty()) return;
    SymbolTable known;
    try {
      for (const std::string& word : read(file)) known.Add(word);
    } catch (const Error& error) {
      errors_.emplace_back(error.what());
      return;
    }
    for (CheckedSet& set : sets_) {
      UnknownWordTally tally(known);
      double all = 0, unknown = 0;
      for (const auto& [word, count] : set.survey.words) {
        all += count;
        unknown += tally.Find(word, count) ? 0 : count;
      }
      if (all == 0) continue;
      set.remarks.facts.push_back(fmt::format("words that {} lacks: {:.1f}%{}", file, 100 * unknown / all,
                                              unknown > 0 ? ", such as " + tally.Examples() : ""));
      try {
        tally.Check(options_.max_oov_rate);
      } catch (const Error& error) {
        errors_.push_back(fmt::format("{} against {}: {}", set.name, file, error.what()));
      }
    }
  }

  CheckResult Result() const {
    std::string report;
    const auto add = [&](const std::string& prefix, const std::vector<std::string>& lines) {
      for (const std::string& line : lines) report += prefix + line + "\n";
    };
    add("error: ", errors_);
    add("left out: ", left_out_);
    for (const CheckedSet& set : sets_) {
      if (set.imported.size() == 0) continue;
      report += fmt::format("{}{} ({})\n", report.empty() ? "" : "\n", set.name,
                            &set == sets_.data() ? "training" : "test");
      add("  ", set.imported.notes);
      add("  ", set.remarks.facts);
      if (const size_t lost = set.survey.bad.size() + set.survey.unfit.size(); lost > 0)
        report += fmt::format("  not counted: {} utterances, which are listed above\n", lost);
      add("  warning: ", set.remarks.warnings);
    }
    return {report, std::ssize(errors_)};
  }

  void WriteUsable(const std::vector<std::string>& folders) const {
    if (folders.size() != sets_.size())
      Fail("--write-usable needs a folder for each of the {} sets", sets_.size());
    for (const std::string& folder : folders) {
      for (const CheckedSet& set : sets_) RefuseSameFolder(set.name, folder);
    }
    for (size_t i = 0; i < sets_.size(); ++i) {
      const Survey& survey = sets_[i].survey;
      IdSet usable;
      for (const SurveyedUtterance& utterance : survey.usable) usable.insert(utterance.id);
      std::string skipped;
      for (const KeyedLines* causes : {&survey.bad, &survey.unfit}) {
        for (const auto& [id, cause] : *causes) skipped += TsvRow({id, cause});
      }
      const std::string summary = fmt::format("version 1\nseconds {:.0f}\nrate {}\n", survey.seconds, rate_);
      sets_[i].imported.Subset(usable).Write(folders[i], {{"skipped.tsv", skipped}, {"summary", summary}});
    }
  }

 private:
  OtherSpeech MeasureTheRest() {
    std::vector<const DataDir*> sets;
    double test_seconds = 0;
    for (const CheckedSet& set : sets_) {
      if (set.imported.data.Has("wav.scp")) sets.push_back(&set.imported.data);
      if (&set != sets_.data()) test_seconds += set.survey.seconds;
    }
    const UnusedAudio unused(sets, pool_);
    return {test_seconds, unused.seconds, unused.count};
  }

  const CheckOptions& options_;
  ThreadPool pool_;
  std::vector<CheckedSet> sets_;
  std::vector<std::string> errors_, left_out_;
  int rate_ = 0;
};

}  // namespace

void CheckOptions::Register(Options& options) {
  import.Register(options);
  options.Add("lexicon", &lexicon, "Count the words that this dictionary lacks");
  options.Add("lm", &lm, "Count the words that this ARPA file lacks");
  options.Add("max-oov-rate", &max_oov_rate, "A larger share of unknown words is an error");
  options.Add("parameters", &parameters, "The size of the network that is planned, such as 47e6");
  options.Add("sample-frequency", &sample_frequency,
              "The model's; by default 16000, or 8000 if most audio is below that");
  options.Add("headers-only", &headers_only,
              "Do not decode the audio: quick, but blind to damage inside a file");
  options.Add("skip-bad", &skip_bad, "List bad rows and audio as left out, and not as errors");
  options.Add("num-threads", &num_threads, "For decoding audio; 0 takes the free cores");
  options.Add("write-usable", &usable_folders,
              "Data directories to receive what is usable: one for each set, with commas between");
}

CheckResult CheckData(const std::vector<std::string>& sources, const CheckOptions& options) {
  std::list<ScratchFolder> scratch;
  Checker checker(options);
  for (const std::string& source : sources) {
    const std::vector<std::string> lines = SetsOfLines(source);
    for (const std::string& set : lines) checker.AddSet(set, ImportSetOfLines(set, scratch.emplace_back()));
    if (!lines.empty()) continue;
    ImportedCorpus corpus = ImportCorpus(source, options.import);
    checker.AddSet(source, std::move(corpus.train));
    if (corpus.test.size() > 0 || !corpus.test.problems.empty())
      checker.AddSet(source, std::move(corpus.test));
  }
  checker.Describe();
  checker.CountUnknownWords(options.lexicon, WordsOfLexicon);
  checker.CountUnknownWords(options.lm, WordsOfArpa);
  CheckResult result = checker.Result();
  if (result.errors == 0 && !options.usable_folders.empty())
    checker.WriteUsable(Split(options.usable_folders, ","));
  return result;
}

IdSet WordsOfArpa(const std::string& name) {
  IdSet words;
  ForEachArpaEntry(name, [&](const ArpaEntry& entry) {
    if (entry.words.size() == 1) words.insert(PlainText(entry.words[0]));
  });
  words.erase(kSentenceStart);
  words.erase(kSentenceEnd);
  return words;
}

}  // namespace jebena
