// A letter-based recogniser in one file, with all that is needed to get from audio to text.
#pragma once

#include <string>
#include <vector>

#include "letters/alphabet.h"
#include "letters/letter_features.h"
#include "model/network.h"
#include "whisper/setup.h"

namespace jebena {

// Lines in which NFEAT and NLABEL stand for the numbers of inputs and of labels.
struct NetworkText {
  std::string format = "xconfig";  // Or "arch".
  std::vector<std::string> lines = {};
};

// Write one with WriteObject(name, model, binary), of table/codec.h.
struct LetterModel {
  static LetterModel Read(Reader& in);
  void Write(Writer& out) const;
  // Throws unless the parts fit each other.
  void Check() const;
  int labels() const { return whisper ? whisper->decoder.tokens : alphabet.size(); }
  // The most frames of features that the network takes at once; 0 for any number.
  int LongestInput() const;
  // From one frame of the scores of speech to the next.
  double FrameSeconds() const;
  // Throws if it has Whisper's decoder.
  void NeedFrameScores() const;
  // Of the alphabet and the features alike.
  void SetOrder(LineOrder order);

  Alphabet alphabet;
  FeatureSettings features;
  Network network;  // From "input" to "output", which is a raw score for each label.
  // With ASG, (i, j) scores label i after label j. Empty with CTC.
  Matrix transitions;
  // What the network was made from, so that its last layers can be made again for another alphabet.
  NetworkText source = {};
  // If it is set, the network ends in Whisper's decoder, the labels are its tokens, and the alphabet is
  // empty.
  std::shared_ptr<const WhisperSetup> whisper = {};
};

LetterModel ReadLetterModel(const std::string& name);
// The text that letter-info prints.
std::string Describe(const LetterModel& model);

}  // namespace jebena
