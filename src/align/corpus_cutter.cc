#include "align/corpus_cutter.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/content_hash.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "feat/audio_shape.h"

namespace jebena {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Passage, begin, end, text, speaker)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cuts, seconds, kept, left_out)

namespace {

// Part of every entry's name. Change it with the way of cutting.
constexpr std::string_view kCutsVersion = "Jebena's cuts, version 1";
constexpr double kLongestClip = 30;

size_t WordsIn(const std::vector<Passage>& passages) { return SplitWords(Joined(passages).text).size(); }

// Text without time counts as the time that it would take.
double SecondsLost(const Passage& passage) {
  constexpr double kSecondsPerWord = 0.4;
  return std::max(passage.end - passage.begin, kSecondsPerWord * static_cast<double>(WordsIn({passage})));
}

}  // namespace

void CorpusCutter::Register(Options& options) {
  options.Add("align-with", &bundle_,
              "A chain or CTC bundle, to cut long recordings by their .txt files or subtitles, and keep what "
              "matches");
  options.Add("cut-cache", &cache_, "A folder that remembers how recordings were cut. It changes no result");
}

void CorpusCutter::Serve(ImportOptions& options) {
  language_ = options.language;
  options.cut = [this](const std::string& audio, const std::vector<Passage>& lines) {
    return Cut(audio, lines);
  };
  if (bundle_.empty()) return;
  folder_ = BundleFolder::Open(bundle_);
  device_ = OpenDevice({.use_gpu = "no"});
  aligner_.emplace(*folder_, *device_, language_);
}

Cuts CorpusCutter::Compute(const std::string& audio, const std::vector<Passage>& lines) {
  if (!aligner_) return CutAtPauses(lines, LevelsOf(audio));
  const Transcript alignment = aligner_->Align(audio, lines);
  Log("{}: {}", audio, DescribeMarks(alignment));
  return CutWhereTheyAgree(alignment);
}

Cuts CorpusCutter::Remembered(const std::string& audio, const std::vector<Passage>& lines) {
  if (cache_.empty()) return Compute(audio, lines);
  const nlohmann::json given = {HashOfFile(audio).Hex(), lines, language_,
                                folder_.value_or(BundleFolder()).files};
  const std::string file =
      fmt::format("{}/{}.json", cache_, ContentHash().With(kCutsVersion).With(given.dump()).Hex());
  try {
    if (FileExists(file)) return nlohmann::json::parse(ReadFile(file));
  } catch (const nlohmann::json::exception&) {
    Log("{} is damaged, so {} is cut again", file, audio);
  }
  Cuts cuts = Compute(audio, lines);
  MakeFolder(cache_);
  WriteFile(file, nlohmann::json(cuts).dump());
  return cuts;
}

std::vector<Passage> CorpusCutter::Cut(const std::string& audio, const std::vector<Passage>& lines) {
  const bool has_times = !lines.empty() && lines[0].end != -1;
  if (!has_times && (!aligner_ || MeasureAudio(audio, true).seconds <= kLongestClip)) return {Joined(lines)};
  const Cuts& cuts = cuts_[audio] = Remembered(audio, lines);
  if (cuts.kept.empty()) Fail("nothing of it fits {}; is it the text of that recording?", audio);
  return cuts.kept;
}

std::vector<CorpusCutter::Loss> CorpusCutter::WorstFirst() const {
  std::vector<Loss> losses;
  for (const auto& [audio, cuts] : cuts_) {
    for (const Passage& passage : cuts.left_out) losses.push_back({audio, passage});
  }
  std::ranges::stable_sort(losses, std::greater(),
                           [](const Loss& loss) { return SecondsLost(loss.passage); });
  return losses;
}

std::string CorpusCutter::Summary() const {
  constexpr size_t kShown = 5;
  if (cuts_.empty())
    return aligner_ ? "Nothing was cut: --align-with is for a folder of long recordings, with their texts "
                      "beside them\n"
                    : "";
  double seconds = 0, kept_seconds = 0;
  size_t utterances = 0, kept_words = 0, lost_words = 0;
  for (const auto& [audio, cuts] : cuts_) {
    seconds += cuts.seconds;
    for (const Passage& passage : cuts.kept) kept_seconds += passage.end - passage.begin;
    utterances += cuts.kept.size();
    kept_words += WordsIn(cuts.kept);
    lost_words += WordsIn(cuts.left_out);
  }
  std::string text = fmt::format(
      "Cut {} recordings of {} into {} utterances of {}, with {} of the {} words\n", cuts_.size(),
      FormatDuration(seconds), utterances, FormatDuration(kept_seconds), kept_words, kept_words + lost_words);
  const std::vector<Loss> losses = WorstFirst();
  for (const auto& [audio, passage] : std::span(losses).first(std::min(losses.size(), kShown))) {
    text += fmt::format(
        "  left out of {} at {:.1f} s: {}\n", std::filesystem::path(audio).filename().string(), passage.begin,
        passage.text.empty() ? fmt::format("{:.1f} s of speech that has no text", passage.end - passage.begin)
                             : fmt::format("{} words, {}", WordsIn({passage}), Excerpt(passage.text)));
  }
  return text;
}

std::string CorpusCutter::LeftOutTable() const {
  std::string table = TsvRow({"recording", "start", "end", "text"});
  for (const auto& [audio, passage] : WorstFirst())
    table += TsvRow(
        {audio, fmt::format("{:.2f}", passage.begin), fmt::format("{:.2f}", passage.end), passage.text});
  return table;
}

}  // namespace jebena
