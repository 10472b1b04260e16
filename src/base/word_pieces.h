// Pieces of words, which stand in for words in a lexicon and a language model. A piece that continues a word
// begins with a mark: "over ￭ge ￭komen".
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jebena {

inline constexpr std::string_view kContinuationMark = "\uffed";

constexpr bool ContinuesWord(std::string_view piece) {
  return piece.size() > kContinuationMark.size() && piece.starts_with(kContinuationMark);
}
constexpr std::string_view WithoutMark(std::string_view piece) {
  return piece.substr(ContinuesWord(piece) ? kContinuationMark.size() : 0);
}

// Whole words stay as they are.
inline std::vector<std::string> JoinPieces(std::span<const std::string> pieces) {
  std::vector<std::string> words;
  for (const std::string& piece : pieces) {
    if (words.empty() || !ContinuesWord(piece)) words.emplace_back();
    words.back() += WithoutMark(piece);
  }
  return words;
}

}  // namespace jebena
