// The words that a search may say, and their spellings in a model's tokens.
#pragma once

#include <string>
#include <vector>

#include "letters/alphabet.h"
#include "lm/ngram_scorer.h"

namespace jebena {

struct Vocabulary {
  struct Spelling {
    std::vector<int> tokens;  // At least one, with no separator at either end.
    int word;

    auto operator<=>(const Spelling&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  };

  std::vector<std::string> words;
  std::vector<Spelling> spellings;  // Sorted and distinct.
};

// These leave out, with a warning, the words that the alphabet cannot spell, and throw if that is most of
// them.

// Each line has a word and then its tokens, as in wav2letter, or only a word, which the alphabet spells.
Vocabulary ReadVocabulary(const std::string& file, const Alphabet& alphabet);
// A scorer's own words, or else those of the n-grams. `name` is for messages.
Vocabulary VocabularyOf(const LanguageModel& lm, const std::string& name, const Alphabet& alphabet);

// The language model's number for each word. Warns of those that it lacks, and throws if that is most of
// them.
std::vector<int> LmNumbersOfWords(const Vocabulary& vocabulary, const NgramScorer& lm,
                                  const std::string& name);
// The same for each token, in a model of characters. A separator that the model lacks gets -1.
std::vector<int> LmNumbersOfTokens(const Alphabet& alphabet, const NgramScorer& lm, const std::string& name);

// Whether nearly all of the model's words are single characters or tokens, with the separator among them.
bool IsCharacterModel(const NgramScorer& lm, const Alphabet& alphabet);

}  // namespace jebena
