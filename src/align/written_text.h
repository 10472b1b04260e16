// A text as people write it, and the words that are said for it: "Well—I" is one written word and two said.
#pragma once

#include "bundle/transcript.h"

namespace jebena {

struct WrittenText {
  // Punctuation that stands alone goes with the word before it or, at the start of a line, the word after it.
  WrittenText(const std::vector<Passage>& lines, const std::string& language);

  // The written words, with the times, marks and parts of what was found for each of `said`.
  std::vector<RecognizedWord> Place(std::vector<RecognizedWord> found) const;

  std::vector<RecognizedWord> written;
  std::vector<std::string> said;
  std::vector<int> written_of;  // By said word.
};

}  // namespace jebena
