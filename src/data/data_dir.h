// Data directories: text files that map utterances, recordings and speakers to what is known about them.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/folder_update.h"

namespace jebena {

using IdSet = std::set<std::string>;
// Each line's first word and its rest, in byte order.
using KeyedLines = std::map<std::string, std::string>;

enum class KeyKind { kUtterance, kRecording, kSpeaker };

struct DataFile {
  const char* name;
  KeyKind keys;
  enum Value { kAnything, kWords, kOneWord, kNumber, kSegment, kTranscript } value;
  bool from_audio = false;  // Computed, and void once the audio changes.
};
// All but spk2utt, which follows from utt2spk.
std::span<const DataFile> DataFiles();

// Checks the value, and gives it single spaces unless it is a path or a command. A transcript
// also passes through PlainText.
std::string CanonicalValue(const std::string& rest, DataFile::Value value);
// A line may be repeated, but one key with two values is refused.
void AddKeyedLine(KeyedLines& lines, const std::string& key, const std::string& rest);
// The lines may come in any order.
KeyedLines ReadKeyedLines(const std::string& path, DataFile::Value value);
std::string FormatKeyedLines(const KeyedLines& lines);
KeyedLines SpeakersToUtterances(const KeyedLines& utt2spk);
KeyedLines UtterancesToSpeakers(const KeyedLines& spk2utt);

// For tools that would lose data if they wrote over their input.
void RefuseSameFolder(const std::string& input, const std::string& output);

struct DataDir {
  // Checks each file, but not that they agree. Without utt2spk, spk2utt is used, and without that too, each
  // utterance is its own speaker.
  static DataDir ReadUnchecked(const std::string& folder);
  static DataDir Read(const std::string& folder);
  // Throws, with every disagreement between the files.
  void Check(const std::string& folder) const;
  // All the data files, as present or absent.
  FolderFiles AsFiles() const;
  void Write(const std::string& folder) const { UpdateFolder(folder, AsFiles()); }

  bool Has(const std::string& name) const { return files.contains(name); }
  const KeyedLines& utt2spk() const { return files.at("utt2spk"); }
  int size() const { return static_cast<int>(utt2spk().size()); }
  // The utterance's own id, or that of its recording or speaker; empty if it has none.
  std::string IdOf(const std::string& utterance, KeyKind kind) const;
  IdSet Ids(KeyKind kind) const;
  // With the recordings and speakers that they need.
  DataDir Subset(const IdSet& utterances) const;

  std::map<std::string, KeyedLines> files;
  // How feats.scp was computed, if that is known.
  std::string feature_settings;
};

}  // namespace jebena
