// A letter-based recogniser in one file, with all that is needed to get from audio to text.
#pragma once

#include <string>

#include "letters/alphabet.h"
#include "letters/letter_features.h"
#include "nnet/network.h"

namespace jebena {

// Write one with WriteObject(name, model, binary), of table/codec.h.
struct LetterModel {
  static LetterModel Read(Reader& in);
  void Write(Writer& out) const;
  // Throws unless the parts fit each other.
  void Check() const;

  Alphabet alphabet;
  FeatureSettings features;
  Network network;  // From "input" to "output", which is a raw score for each label.
  // With ASG, (i, j) scores label i after label j. Empty with CTC.
  Matrix transitions;
};

LetterModel ReadLetterModel(const std::string& name);

}  // namespace jebena
