// Two files of transcripts, paired for scoring. docs/scoring.md has the formats.
#pragma once

#include <string>
#include <vector>

#include "data/imports.h"

namespace jebena {

struct TextPair {
  std::string name, reference, hypothesis;
};

struct PairedTexts {
  // In the references' order: one for each, or for each recording if the hypotheses are of whole recordings.
  std::vector<TextPair> pairs;
  std::string how;  // "by their audio files".
  std::vector<std::string> without_hypothesis = {}, without_reference = {};
};

// Throws if nothing pairs. The format and the columns that the options name are the references'.
PairedTexts PairTexts(const std::string& references, const std::string& hypotheses,
                      const ImportOptions& options);

}  // namespace jebena
