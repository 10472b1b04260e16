// L, the transducer from phones to words.
#pragma once

#include <vector>

#include "graph/dictionary.h"
#include "wfst/fst.h"

namespace jebena {

struct LexiconEntry {
  int word;
  std::vector<int> phones;
  float cost;
  SilenceHabits silence = {};
  // A piece of a word may lack either of its ends. No silence can come there.
  bool begins_word = true, ends_word = true;
};

struct OptionalSilence {
  std::vector<int> phones;
  double probability;  // At the start and after each word.
};

// For each entry 0, or the n of the symbol #n that must follow it because it is another entry's prefix or
// twin.
std::vector<int> DisambiguationNumbers(const std::vector<LexiconEntry>& lexicon);

// Sorted by word. Each entry is a chain that gives its word and its cost first.
Fst MakeLexiconFst(const std::vector<LexiconEntry>& lexicon, const OptionalSilence& silence);

// The same, but the cost of each gap follows from the habits of its two neighbours, or of the sentence.
Fst MakeLexiconFst(const std::vector<LexiconEntry>& lexicon, const std::vector<int>& silence_phones,
                   const SilenceHabits& sentence);

// Lets a symbol of the grammar, such as the #0 of its back-off arcs, pass between words and between pieces.
void PassBetweenWords(Fst& lexicon, int phone_symbol, int word_symbol);

}  // namespace jebena
