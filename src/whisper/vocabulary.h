// Whisper's tokens: pieces of text as bytes, and behind them those that steer the decoder.
#pragma once

#include <map>

#include "hub/json.h"

namespace jebena {

struct WhisperVocabulary {
  // From generation_config.json, and a map of pieces to tokens. Every token is below `size`.
  static WhisperVocabulary Of(const Json& generation, const Json& spellings, int size);

  // For a code such as "nl". Throws if the model does not know it.
  int LanguageToken(const std::string& code) const;

  std::vector<std::string> pieces;  // By token, up to `end`. One may hold a part of a character.
  int end, start, no_timestamps, no_speech;
  // A model of English alone has neither.
  std::map<std::string, int> languages;
  int transcribe = -1;
  std::vector<int> never, never_first;
};

// The bytes that a piece of a byte-level BPE vocabulary stands for.
std::string BytesOfPiece(std::string_view piece);

}  // namespace jebena
