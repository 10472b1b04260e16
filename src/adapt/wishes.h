// What a user wants a model to hear, read from their files and put into the model's own spelling.
#pragma once

#include "adapt/pronouncer.h"
#include "base/options.h"

namespace jebena {

using Sentence = std::vector<std::string>;

struct AdaptOptions {
  void Register(Options& options);

  std::string words, text, phrases, language;
  float boost = 1, text_weight = 0.5;
};

// The words that a model has, or can get.
class Repertoire {
 public:
  virtual ~Repertoire() = default;

  // In its case; all of the lexicon's, or of the alphabet's.
  virtual std::vector<std::string> Samples() const = 0;
  virtual bool Has(const std::string& word) const = 0;
  // With these phones or, if there are none, as it sees fit. False if it cannot.
  virtual bool Learn(const std::string& word, const Phones& phones) = 0;
};

struct Wishes {
  // The repertoire learns the words that it lacks. Throws for one that it cannot, unless that is in the text,
  // which is then cut there.
  Wishes(const AdaptOptions& options, Repertoire& repertoire);

  std::vector<Sentence> names, text, phrases;
};

// With the text mixed in, and the names made likely.
NgramModel Adapted(NgramModel model, const Wishes& wishes, const AdaptOptions& options);
// The same for a model of characters.
NgramModel AdaptedCharacters(NgramModel model, const Wishes& wishes, const AdaptOptions& options);

}  // namespace jebena
