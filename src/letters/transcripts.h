// The text of data directories, against an alphabet.
#pragma once

#include <string>
#include <vector>

#include "data/data_dir.h"
#include "letters/alphabet.h"

namespace jebena {

struct TranscribedSet {
  // The row that the utterance was imported from, or else its id.
  std::string Place(const std::string& id) const;
  const KeyedLines& text() const { return data.files.at("text"); }

  std::string folder;
  DataDir data;
  KeyedLines origins;
};

// Commas separate the folders.
std::vector<TranscribedSet> ReadTranscribedSets(const std::string& folders);

// A space, then every character of the text, in the order of their code points.
std::vector<std::string> DeriveTokens(const std::vector<TranscribedSet>& sets);
// Throws with every character that the alphabet lacks, and the rows that have it.
void CheckCharacters(const Alphabet& alphabet, const std::vector<TranscribedSet>& sets);

}  // namespace jebena
