// Transcripts to be scored, from a corpus, from the output of 'jebena transcribe', or from plain text.
#pragma once

#include <string>
#include <vector>

#include "data/imports.h"

namespace jebena {

// Any of its names may be empty.
struct ListedText {
  std::string text;
  std::string id = "";
  std::string audio = "", stem = "";  // The recording's whole path, and its name without the ending.
  double start = 0;
};

struct TextList {
  std::vector<ListedText> items = {};
  // An item for each line, whose first word may or may not be an id.
  bool is_plain = false;
};

TextList ReadTextList(const std::string& source, const ImportOptions& options);
// Whether the first words of a plain list are all different, and each has a digit, a hyphen or an underscore.
bool BeginsWithIds(const TextList& list);
TextList WithFirstWordsAsIds(const TextList& list);

}  // namespace jebena
