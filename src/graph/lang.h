// A lang folder: a dictionary as the numbered tables, FSTs and topology that training and decoding read.
#pragma once

#include <string>

#include "base/options.h"
#include "graph/dictionary.h"

namespace jebena {

struct LangOptions {
  bool position_dependent_phones = true;
  bool share_silence_phones = false;
  double sil_prob = 0.5;
  int num_sil_states = 5;
  int num_nonsil_states = 3;

  void Register(Options& options);
};

// `unknown_word` is the word of the lexicon that stands for those outside it. Nothing is written unless all
// input is valid.
void WriteLang(const Dictionary& dictionary, const std::string& unknown_word, const LangOptions& options,
               const std::string& folder);

}  // namespace jebena
