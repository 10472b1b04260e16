// Data directories from the corpus files of DeepSpeech, wav2letter and Common Voice. docs/letters.md has the
// formats.
#pragma once

#include <string>

#include "data/data_dir.h"

namespace jebena {

struct ImportedData {
  // The data directory, with one more file, "origins".
  void Write(const std::string& folder) const;

  DataDir data;
  KeyedLines origins;  // The file and line of each utterance, for later messages.
};

// Commas separate the sources. `format` is deepspeech, common-voice or wav2letter; if it is empty, .csv means
// the first, .tsv the second, and any other name or a folder the third. A folder with a wav.scp is a data
// directory already, and is merged in.
ImportedData ImportData(const std::string& sources, const std::string& format);
// For noises, which need no transcript.
DataDir ImportAudioOfCsv(const std::string& file);

// Empty for a data directory that was not imported.
KeyedLines ReadOrigins(const std::string& folder);

}  // namespace jebena
