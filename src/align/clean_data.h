// Keeps those parts of a data directory's utterances in which a recogniser heard what is written.
#pragma once

#include "align/cuts.h"
#include "data/data_dir.h"

namespace jebena {

// The written words, with the times of those that were heard. `unknown` is heard for a word that the lexicon
// lacks.
Transcript Reconcile(std::span<const std::string> written, std::span<const RecognizedWord> heard,
                     const std::string& unknown, double seconds);

struct CleanedData {
  DataDir data;  // With segments, and without features.
  double seconds_before = 0, seconds_kept = 0;
  std::string left_out;  // A table.
};

// The CTM file has times within the utterances. One that it lacks is left out.
CleanedData CleanData(const DataDir& data, const std::string& ctm, const std::string& unknown);

}  // namespace jebena
