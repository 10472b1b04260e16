// What follows the KenLM binary in a .scorer of DeepSpeech 0.7 to 0.9 or Coqui STT: the tag TRIE, a version,
// a byte for the mode, alpha and beta, and the vocabulary as an acceptor of labels plus one.
#pragma once

#include "lm/byte_cursor.h"
#include "lm/ngram_scorer.h"

namespace jebena {

// `num_words`, of the n-grams, bounds the vocabulary that a damaged file can spell.
ScorerPackage ReadScorerPackage(ByteCursor in, int num_words);

}  // namespace jebena
