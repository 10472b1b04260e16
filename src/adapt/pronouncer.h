// Guesses how a word is said from a lexicon's other words, by a joint-sequence model (Bisani and Ney, 2008).
//
// Each letter is said as up to two phones; such a pair is a graphone. Expectation maximisation finds the
// likely graphones, each entry is cut into those, and an n-gram model of graphones then ranks the ways to say
// a new word.
#pragma once

#include <map>

#include "lm/arpa.h"

namespace jebena {

using Phones = std::vector<std::string>;

class Pronouncer {
 public:
  // The case of letters plays no part.
  explicit Pronouncer(const std::vector<std::pair<std::string, Phones>>& lexicon);

  // The likeliest, and up to two that come close. None if it has a letter that the lexicon lacks.
  std::vector<Phones> Pronounce(const std::string& word) const;

 private:
  struct Graphone {
    int word;  // Of the n-gram model.
    Phones phones;
  };

  NgramModel ngrams_;
  std::map<std::string, std::vector<Graphone>> by_letter_;
};

}  // namespace jebena
