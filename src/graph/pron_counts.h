// How often each pronunciation was used in aligned speech, and how often silence stood beside it.
#pragma once

#include <array>
#include <map>
#include <string>

#include "wfst/symbol_table.h"

namespace jebena {

// A pronunciation is named by its word and phones, with spaces between and no marks of position. "<s>" and
// "</s>" are the ends of a sentence, and the word "<eps>" is the silence between words.
struct PronCounts {
  enum Neighbour { kSilenceBefore, kSpeechBefore, kSilenceAfter, kSpeechAfter };

  // Reads pron_counts_nowb.txt; and, unless their names are empty, sil_counts_nowb.txt and
  // pron_bigram_counts_nowb.txt.
  static PronCounts FromFiles(const std::string& uses, const std::string& neighbours,
                              const std::string& pairs);

  std::map<std::string, double> uses;
  std::map<std::string, std::array<double, 4>> neighbours;
  // Of successive words, with or without silence between.
  std::map<std::pair<std::string, std::string>, double> pairs;
};

// Counts the lines of nbest-to-prons. Writes those three files into the folder, and pron_counts.txt, whose
// phones keep their marks. Returns the number of utterances.
int64_t WritePronCounts(const std::string& prons, const SymbolTable& words, const SymbolTable& phones,
                        const std::string& folder);

}  // namespace jebena
