// G, an n-gram model as an FST: a state per history, an arc per n-gram, and an arc to back off.
#pragma once

#include <string>

#include "base/options.h"
#include "lm/arpa.h"
#include "wfst/fst.h"

namespace jebena {

struct GrammarOptions {
  std::string bos_symbol = kSentenceStart;
  std::string eos_symbol = kSentenceEnd;
  // The input of back-off arcs. If it is empty they have epsilon, and the two symbols above appear on arcs.
  std::string disambig_symbol;
  double max_oov_rate = 0.95;

  void Register(Options& options);
};

// All symbols that G of this model needs.
SymbolTable GrammarSymbols(const NgramModel& model, const GrammarOptions& options);

// N-grams with a word outside `symbols` are left out, with a warning; it throws if those are nearly all.
Fst MakeGrammar(const NgramModel& model, const SymbolTable& symbols, const GrammarOptions& options);
// The way back, for a G whose back-off arcs have the input `backoff_label`. The model gives every sentence
// the probability that G does. Throws if G is not of that shape.
NgramModel ModelOfGrammar(const Fst& grammar, const SymbolTable& symbols, int backoff_label);

}  // namespace jebena
