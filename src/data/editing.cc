#include "data/editing.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "data/selection.h"
#include "data/tidy_dir.h"

namespace jebena {
namespace {

constexpr std::string_view kPerturber = "wav-perturb --print-args=false";

// The place of some audio, changed so that the audio passes through wav-perturb with the option.
std::string ThroughPerturber(const std::string& place, const std::string& option) {
  if (place.ends_with('|')) return fmt::format("{} {} {} - - |", place, kPerturber, option);
  return fmt::format("{} {} {} - |", kPerturber, option, ShellQuote(place));
}

// Joins a wav-perturb that is there already, which saves a process and a rounding to 16 bits.
std::string WithVolume(std::string place, double volume) {
  const std::string option = fmt::format("--volume={:.4g}", volume);
  const size_t found = place.rfind(kPerturber);
  if (found == std::string::npos) return ThroughPerturber(place, option);
  const size_t options = found + kPerturber.size();
  if (place.substr(options).starts_with(" --volume="))
    place.erase(options, place.find(' ', options + 1) - options);
  return place.insert(options, " " + option);
}

KeyedLines& AudioPlaces(DataDir& data) {
  if (!data.Has("wav.scp")) Fail("there is no wav.scp, and audio is needed to perturb it");
  return data.files.at("wav.scp");
}

void StartOwnLineage(DataDir& data) {
  if (data.Has("utt2uniq")) return;
  for (const auto& [utterance, speaker] : data.utt2spk()) data.files["utt2uniq"][utterance] = utterance;
}

// Features that another toolkit computed have none, and are taken to be like the others.
std::string CommonFeatureSettings(const std::vector<DataDir>& parts) {
  const auto sorted = [](const std::string& settings) {
    const std::vector<std::string> words = SplitWords(settings);
    return IdSet(words.begin(), words.end());
  };
  std::string common;
  for (const DataDir& part : parts) {
    if (common.empty()) common = part.feature_settings;
    if (part.feature_settings.empty()) continue;
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(sorted(common), sorted(part.feature_settings),
                                          std::back_inserter(differences));
    if (differences.empty()) continue;
    Fail(
        "the directories' features were computed with different settings ({}); compute them alike, or join "
        "copies from utils/copy_data_dir.sh --audio-only true",
        Join(differences, " "));
  }
  return common;
}

}  // namespace

DataDir WithPrefixes(const DataDir& data, const std::string& utterance_prefix,
                     const std::string& speaker_prefix) {
  if (std::ranges::any_of(utterance_prefix + speaker_prefix, IsSpace))
    Fail("a prefix cannot hold white space");
  DataDir source = data, result;
  result.feature_settings = data.feature_settings;
  if (!utterance_prefix.empty()) StartOwnLineage(source);
  for (const DataFile& file : DataFiles()) {
    if (!source.Has(file.name)) continue;
    const std::string_view name = file.name;
    const std::string& key_prefix = file.keys == KeyKind::kSpeaker ? speaker_prefix : utterance_prefix;
    const std::string value_prefix = name == "utt2spk"    ? speaker_prefix
                                     : name == "segments" ? utterance_prefix
                                                          : "";
    for (const auto& [key, rest] : source.files.at(file.name)) {
      result.files[file.name][key_prefix + key] = value_prefix + rest;
    }
  }
  return result;
}

DataDir WithoutComputedFiles(DataDir data) {
  for (const DataFile& file : DataFiles()) {
    if (file.from_audio) data.files.erase(file.name);
  }
  return data;
}

DataDir Combine(std::vector<DataDir> parts) {
  const auto count_with = [&](const char* name) {
    return std::ranges::count_if(parts, [&](const DataDir& part) { return part.Has(name); });
  };
  if (count_with("utt2uniq") > 0) std::ranges::for_each(parts, StartOwnLineage);
  const bool segmented = count_with("segments") > 0;
  for (DataDir& part : parts) {
    if (!segmented || part.Has("segments")) continue;
    for (const auto& [utterance, speaker] : part.utt2spk())
      part.files["segments"][utterance] = utterance + " 0 -1";
  }

  DataDir whole;
  if (count_with("feats.scp") == std::ssize(parts)) whole.feature_settings = CommonFeatureSettings(parts);
  for (const DataFile& file : DataFiles()) {
    if (count_with(file.name) < std::ssize(parts)) {
      if (count_with(file.name) > 0) Warn("{} is left out, since some of the directories lack it", file.name);
      continue;
    }
    std::string conflict;
    for (const DataDir& part : parts) {
      for (const auto& [key, rest] : part.files.at(file.name)) {
        const std::string& kept = whole.files[file.name].emplace(key, rest).first->second;
        if (kept != rest) conflict = fmt::format("'{}' is both {} and {}", key, Excerpt(kept), Excerpt(rest));
      }
    }
    if (conflict.empty()) continue;
    if (file.keys != KeyKind::kSpeaker || !file.from_audio) {
      Fail("in {}, {}; rename one with utils/copy_data_dir.sh --utt-prefix", file.name, conflict);
    }
    Warn("{} is left out and must be computed again: {}", file.name, conflict);
    whole.files.erase(file.name);
  }
  return whole;
}

DataDir PerturbSpeed(const DataDir& data, double speed) {
  if (!(speed >= 0.1 && speed <= 10)) Fail("a speed must be from 0.1 to 10, not {}", speed);
  if (speed == 1) return WithoutComputedFiles(data);
  const std::string prefix = fmt::format("sp{}-", speed);
  DataDir result = WithPrefixes(WithoutComputedFiles(data), prefix, prefix);
  for (auto& [recording, place] : AudioPlaces(result))
    place = ThroughPerturber(place, fmt::format("--speed={}", speed));
  if (!result.Has("segments")) return result;
  for (auto& [utterance, segment] : result.files.at("segments")) {
    std::vector<std::string> fields = SplitWords(segment);
    for (const int time : {1, 2}) {
      const double seconds = Parse<double>(fields[time]);
      if (seconds > 0) fields[time] = fmt::format("{:.4f}", seconds / speed);
    }
    segment = Join(fields, " ");
  }
  return result;
}

DataDir PerturbVolume(const DataDir& data, double least, double most, int64_t seed) {
  if (!(least > 0 && least <= most && std::isfinite(most)))
    Fail("volumes cannot run from {} to {}", least, most);
  DataDir result = WithoutComputedFiles(data);
  for (auto& [recording, place] : AudioPlaces(result)) {
    place = WithVolume(place, least + (most - least) * Random(seed, "volume").For(recording).Uniform());
  }
  return result;
}

std::string FixDataDir(const std::string& folder) {
  if (const std::optional<int> count = CountIfTidy(folder)) {
    return fmt::format("kept {0} of the {0} utterances in {1}", *count, folder);
  }
  const DataDir data = DataDir::ReadUnchecked(folder);
  const IdSet complete = CompleteUtterances(data);
  IdSet mentioned;
  for (const DataFile& file : DataFiles()) {
    const bool by_utterance =
        file.keys == KeyKind::kUtterance || (file.keys == KeyKind::kRecording && !data.Has("segments"));
    if (!by_utterance || !data.Has(file.name)) continue;
    for (const auto& [utterance, rest] : data.files.at(file.name)) mentioned.insert(utterance);
  }
  if (2 * complete.size() <= mentioned.size()) {
    Fail(
        "only {} of the {} utterances in {} are in all its files, so the ids are probably spelled "
        "differently; nothing was changed, and utils/validate_data_dir.sh shows examples",
        complete.size(), mentioned.size(), folder);
  }
  const std::string backup = UpdateFolderQuietly(folder, data.Subset(complete).AsFiles(), OldFiles::kKeep);
  return fmt::format("kept {} of the {} utterances in {}{}", complete.size(), mentioned.size(), folder,
                     backup.empty() ? "" : "; the old files are in " + backup);
}

}  // namespace jebena
