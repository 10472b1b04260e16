#include "data/data_dir.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

constexpr const char* kSettingsFile = "feature_settings";

constexpr DataFile kDataFiles[] = {
    {"utt2spk", KeyKind::kUtterance, DataFile::kOneWord},
    {"text", KeyKind::kUtterance, DataFile::kTranscript},
    {"segments", KeyKind::kUtterance, DataFile::kSegment},
    {"utt2uniq", KeyKind::kUtterance, DataFile::kOneWord},
    {"utt2lang", KeyKind::kUtterance, DataFile::kOneWord},
    {"images.scp", KeyKind::kUtterance, DataFile::kAnything},
    {"feats.scp", KeyKind::kUtterance, DataFile::kAnything, true},
    {"vad.scp", KeyKind::kUtterance, DataFile::kAnything, true},
    {"utt2num_frames", KeyKind::kUtterance, DataFile::kNumber, true},
    {"utt2dur", KeyKind::kUtterance, DataFile::kNumber, true},
    {"wav.scp", KeyKind::kRecording, DataFile::kAnything},
    {"reco2file_and_channel", KeyKind::kRecording, DataFile::kWords},
    {"reco2dur", KeyKind::kRecording, DataFile::kNumber, true},
    {"spk2gender", KeyKind::kSpeaker, DataFile::kOneWord},
    {"cmvn.scp", KeyKind::kSpeaker, DataFile::kAnything, true},
};

void CheckSegment(const std::vector<std::string>& fields) {
  if (fields.size() != 3 && fields.size() != 4) Fail("expected 'utterance recording start end'");
  const double start = Parse<double>(fields[1]), end = Parse<double>(fields[2]);
  if (!(start >= 0 && (end > start || end == -1) && std::isfinite(start + end))) {
    Fail("a segment cannot run from {} to {} s", fields[1], fields[2]);
  }
}

KeyedLines GuessSpeakers(const DataDir& data, const std::string& folder) {
  if (FileExists(folder + "/spk2utt")) {
    const KeyedLines spk2utt = ReadKeyedLines(folder + "/spk2utt", DataFile::kWords);
    return InContext(folder + "/spk2utt", [&] { return UtterancesToSpeakers(spk2utt); });
  }
  for (const char* name : {"segments", "wav.scp", "images.scp", "feats.scp", "text"}) {
    if (!data.Has(name)) continue;
    KeyedLines utt2spk = data.files.at(name);
    for (auto& [utterance, speaker] : utt2spk) speaker = utterance;
    return utt2spk;
  }
  Fail("{} is not a data directory: it has no wav.scp, feats.scp, text or utt2spk", folder);
}

// "3 ('a', ...)".
std::string CountWithExample(const std::vector<std::string>& ids) {
  return fmt::format("{} ('{}'{})", ids.size(), ids[0], ids.size() > 1 ? ", ..." : "");
}

}  // namespace

std::span<const DataFile> DataFiles() { return kDataFiles; }

std::string CanonicalValue(const std::string& rest, DataFile::Value value) {
  if (value == DataFile::kTranscript) return Join(SplitWords(PlainText(rest)), " ");
  if (rest.empty() && value != DataFile::kWords) Fail("the id has nothing after it");
  if (value == DataFile::kAnything) return rest;
  const std::vector<std::string> words = SplitWords(rest);
  if (value == DataFile::kOneWord && words.size() != 1)
    Fail("expected one word after the id: {}", Excerpt(rest));
  if (value == DataFile::kNumber && !(Parse<double>(rest) >= 0)) Fail("{} is not a length", Excerpt(rest));
  if (value == DataFile::kSegment) CheckSegment(words);
  return Join(words, " ");
}

void AddKeyedLine(KeyedLines& lines, const std::string& key, const std::string& rest) {
  const std::string& kept = lines.emplace(key, rest).first->second;
  if (kept != rest)
    Fail("one id has two values; remove or rename one of these:\n  {0} {1}\n  {0} {2}", key, kept, rest);
}

KeyedLines ReadKeyedLines(const std::string& path, DataFile::Value value) {
  KeyedLines lines;
  ForEachLine(path, [&](const std::string& line) {
    const auto [key, rest] = SplitFirstWord(line);
    AddKeyedLine(lines, key, CanonicalValue(rest, value));
  });
  return lines;
}

std::string FormatKeyedLines(const KeyedLines& lines) {
  std::string text;
  for (const auto& [key, rest] : lines) text.append(key).append(rest.empty() ? "" : " ").append(rest) += '\n';
  return text;
}

KeyedLines SpeakersToUtterances(const KeyedLines& utt2spk) {
  KeyedLines spk2utt;
  for (const auto& [utterance, speaker] : utt2spk) {
    std::string& list = spk2utt[speaker];
    list.append(list.empty() ? "" : " ").append(utterance);
  }
  return spk2utt;
}

KeyedLines UtterancesToSpeakers(const KeyedLines& spk2utt) {
  KeyedLines utt2spk;
  for (const auto& [speaker, list] : spk2utt) {
    for (const std::string& utterance : SplitWords(list)) {
      const std::string& kept = utt2spk.emplace(utterance, speaker).first->second;
      if (kept != speaker) Fail("'{}' is listed under both '{}' and '{}'", utterance, kept, speaker);
    }
  }
  return utt2spk;
}

void RefuseSameFolder(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, output, absent)) {
    Fail("{} is both the input and the output; name a new folder", output);
  }
}

DataDir DataDir::ReadUnchecked(const std::string& folder) {
  if (!FileExists(folder)) Fail("the data directory {} does not exist", folder);
  DataDir data;
  for (const DataFile& file : DataFiles()) {
    const std::string path = folder + "/" + file.name;
    if (FileExists(path)) data.files[file.name] = ReadKeyedLines(path, file.value);
  }
  if (const std::string path = folder + "/" + kSettingsFile; FileExists(path))
    data.feature_settings = ReadFile(path);
  if (!data.Has("utt2spk")) data.files.emplace("utt2spk", GuessSpeakers(data, folder));
  return data;
}

DataDir DataDir::Read(const std::string& folder) {
  DataDir data = ReadUnchecked(folder);
  data.Check(folder);
  return data;
}

void DataDir::Check(const std::string& folder) const {
  if (size() == 0) Fail("{} has no utterances", folder);
  constexpr const char* kNouns[] = {"utterances", "recordings", "speakers"};
  const IdSet ids[] = {Ids(KeyKind::kUtterance), Ids(KeyKind::kRecording), Ids(KeyKind::kSpeaker)};
  std::string problems;
  for (const DataFile& file : DataFiles()) {
    if (!Has(file.name)) continue;
    const KeyedLines& lines = files.at(file.name);
    const int kind = static_cast<int>(file.keys);
    std::vector<std::string> missing, unknown;
    for (const std::string& id : ids[kind]) {
      if (!lines.contains(id)) missing.push_back(id);
    }
    for (const auto& [id, rest] : lines) {
      if (!ids[kind].contains(id)) unknown.push_back(id);
    }
    if (!missing.empty()) {
      problems += fmt::format("\n  {} that {} lacks: {}", kNouns[kind], file.name, CountWithExample(missing));
    }
    if (!unknown.empty()) {
      problems += fmt::format("\n  unknown {} in {}: {}", kNouns[kind], file.name, CountWithExample(unknown));
    }
  }
  if (!problems.empty()) {
    Fail(
        "the files of {} disagree about its {} utterances; mend them, or let utils/fix_data_dir.sh drop "
        "the incomplete ones:{}",
        folder, size(), problems);
  }
}

FolderFiles DataDir::AsFiles() const {
  FolderFiles all = {{"spk2utt", FormatKeyedLines(SpeakersToUtterances(utt2spk()))}, {kSettingsFile, {}}};
  for (const DataFile& file : DataFiles())
    all[file.name] = Has(file.name) ? std::optional(FormatKeyedLines(files.at(file.name))) : std::nullopt;
  if (Has("feats.scp") && !feature_settings.empty()) all[kSettingsFile] = feature_settings;
  return all;
}

std::string DataDir::IdOf(const std::string& utterance, KeyKind kind) const {
  if (kind == KeyKind::kUtterance || (kind == KeyKind::kRecording && !Has("segments"))) return utterance;
  const KeyedLines& lines = files.at(kind == KeyKind::kSpeaker ? "utt2spk" : "segments");
  const auto line = lines.find(utterance);
  return line == lines.end() ? "" : SplitFirstWord(line->second).first;
}

IdSet DataDir::Ids(KeyKind kind) const {
  IdSet ids;
  for (const auto& [utterance, speaker] : utt2spk()) ids.insert(IdOf(utterance, kind));
  ids.erase("");
  return ids;
}

DataDir DataDir::Subset(const IdSet& utterances) const {
  DataDir subset;
  subset.feature_settings = feature_settings;
  for (const DataFile& file : DataFiles()) {
    if (!Has(file.name)) continue;
    const KeyedLines& lines = files.at(file.name);
    KeyedLines& kept = subset.files[file.name];
    for (const std::string& utterance : utterances) {
      const auto line = lines.find(IdOf(utterance, file.keys));
      if (line != lines.end()) kept.insert(*line);
    }
  }
  return subset;
}

}  // namespace jebena
