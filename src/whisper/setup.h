// All of a Whisper model but its weights.
#pragma once

#include "layers/text_decoder.h"
#include "model/pretrained/encoder.h"
#include "whisper/vocabulary.h"

namespace jebena {

struct WhisperSetup {
  // The language is a code such as "nl", or "auto".
  static WhisperSetup Of(ModelFiles& files, const std::string& language);
  static WhisperSetup Read(Reader& in);
  void Write(Writer& out) const;

  int window_samples() const { return encoder.most_frames * encoder.frame_samples; }
  // What the decoder is given before the text. The language must be known.
  std::vector<int> Prompt() const;

  // The model's small files, as they were, so that it can be handed on whole. The rest follows from them.
  std::map<std::string, std::string> files;
  std::string language;

  PretrainedEncoder encoder = {};
  TextDecoder decoder = {};
  WhisperVocabulary vocabulary = {};
  // The block and head of those whose attention to the audio follows the speech.
  std::vector<std::pair<int, int>> alignment_heads = {};

  Json Parse(const std::string& file) const;

 private:
  void Derive();
};

}  // namespace jebena
