// Data directories from corpora as they lie. docs/own-data.md has the formats.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/options.h"
#include "data/data_dir.h"
#include "data/timed_text.h"

namespace jebena {

struct ImportOptions {
  void Register(Options& options);
  // Only those of columns and tiers.
  void RegisterNames(Options& options);

  // deepspeech, common-voice or wav2letter; if it is empty, what the source holds decides.
  std::string format = "";
  // What a table's header, or a manifest, calls these; the usual names need no option.
  std::string audio_column = "", text_column = "", speaker_column = "";
  // Common Voice's sentences always get this.
  bool spoken_form = false;
  // For that; by default, what each row names.
  std::string language = "";
  std::string tiers = "";  // Of TextGrids and ELAN's files.
  bool keeps_test_apart = true;
  // Makes utterances of a recording and its subtitles, or of a text without times, whose passages then end at
  // -1. Without it, the times are taken as they are.
  std::function<std::vector<Passage>(const std::string& audio, const std::vector<Passage>&)> cut = nullptr;
};

struct ImportedData {
  // The data directory, with the file "origins" and any `more`.
  void Write(const std::string& folder, FolderFiles more = {}) const;
  // Throws, with the problems, if there are any.
  void Check() const;
  int size() const { return data.files.empty() ? 0 : data.size(); }
  ImportedData Subset(const IdSet& utterances) const;

  DataDir data;
  KeyedLines origins;  // The file and line of each utterance, for later messages.
  // What could not be taken, each as "place: cause", and what was decided about the rest.
  std::vector<std::string> problems, notes;
};

// `test` is empty unless a source is a folder that keeps a test set apart.
struct ImportedCorpus {
  ImportedData train, test;
};

// Commas separate the sources. Goes on past a bad row or file, so that one pass finds them all. No audio is
// opened, and only a data directory's own wav.scp can bring in a command.
ImportedCorpus ImportCorpus(const std::string& sources, const ImportOptions& options);
// For noises, which need no transcript.
DataDir ImportAudioOfCsv(const std::string& file);

// Empty for a data directory that was not imported.
KeyedLines ReadOrigins(const std::string& folder);

}  // namespace jebena
