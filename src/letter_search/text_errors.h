// Word and character error rates together.
#pragma once

#include <string>
#include <vector>

#include "decoder/word_errors.h"

namespace jebena {

struct TextErrors {
  // Characters are Unicode's, and the space between two words is one.
  void Add(const std::vector<std::string>& reference, const std::vector<std::string>& hypothesis);

  // Of the form "%WER 5.17 [ 40 / 773, 2 ins, 7 del, 31 sub ]".
  std::string WordLine() const { return words.Headline(); }
  std::string CharacterLine() const;

  WordErrors words, characters;
};

// A reference without a hypothesis counts as all deleted. Warns of those, and of errors that are only of
// case.
TextErrors CompareTexts(const Transcripts& references, const Transcripts& hypotheses);

}  // namespace jebena
