// From a pronouncing dictionary in CMUdict's form to the folder that utils/prepare_lang.sh reads.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/data_dir.h"

namespace jebena {

// Each word's pronunciations, as phones with spaces between, and their probabilities.
using Dictionary = std::map<std::string, std::map<std::string, double>>;

// "WORD(2)" is a variant of WORD. Comments begin with ";;;", or with "#" after a pronunciation. A probability
// may follow the word, and then the Montreal Forced Aligner's three numbers about silence.
Dictionary ReadDictionary(const std::string& path);
// Keeps the words of these transcript files, and returns those that the dictionary lacks. Refuses if they are
// most.
IdSet RestrictDictionary(Dictionary& dictionary, const std::vector<std::string>& transcripts);
// Changes a to z only. Words that become the same pool their pronunciations.
Dictionary UpperCaseWords(const Dictionary& dictionary);
// Likewise. An entry that would become several words, or none, is dropped.
Dictionary InSpokenForm(const Dictionary& dictionary, const std::string& language);
// Pronounces the `spoken` words as their whole letters, and those of `more` that need no other letter. A tag
// is SPN, and a character that is no letter goes by its code, as in U+0027.
Dictionary SpellWords(const IdSet& spoken, const IdSet& more);
// Each letter of some words or pieces, once to begin a word and once to continue one, so that any word can be
// written.
IdSet LettersAsPieces(const IdSet& words);

struct DictFolderOptions {
  // How <UNK> is pronounced. A phone of its own keeps the sound of unknown words out of the model of silence.
  std::string unknown_phone = "SIL";
  // Phones that differ in a final digit, as AH0 and AH1 do, share a tree, which may ask for the digit.
  bool group_stress = false;
};
// Adds the phone SIL and the word <UNK>. There is a lexiconp.txt if any probability is not 1.
void WriteDictFolder(Dictionary dictionary, const std::string& folder, const DictFolderOptions& options = {});

}  // namespace jebena
