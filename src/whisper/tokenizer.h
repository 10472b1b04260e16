// From text to Whisper's tokens, by byte-level BPE.
#pragma once

#include <unordered_map>

#include "whisper/setup.h"

namespace jebena {

class WhisperTokenizer {
 public:
  explicit WhisperTokenizer(const WhisperSetup& setup);

  // Text that looks like a special token is spelled out like any other.
  std::vector<int> Encode(const std::string& text) const;

 private:
  void AddWord(const std::string& word, std::vector<int>& tokens) const;

  std::unordered_map<std::string, int> tokens_;               // By their bytes.
  std::map<std::pair<std::string, std::string>, int> ranks_;  // Of the merges.
};

}  // namespace jebena
