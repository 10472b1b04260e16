// From a pronouncing dictionary in CMUdict's form to the folder that utils/prepare_lang.sh reads.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/data_dir.h"

namespace jebena {

// Each word's pronunciations, as phones with spaces between.
using Dictionary = std::map<std::string, IdSet>;

// "WORD(2)" is a variant of WORD. Comments begin with ";;;", or with "#" after a pronunciation.
Dictionary ReadDictionary(const std::string& path);
// Keeps the words of these transcript files, and returns those that the dictionary lacks. Refuses if they are
// most.
IdSet RestrictDictionary(Dictionary& dictionary, const std::vector<std::string>& transcripts);
// Adds the phone SIL, and the word <UNK>, which is pronounced so.
void WriteDictFolder(Dictionary dictionary, const std::string& folder);

}  // namespace jebena
