// Choosing the language model weight and the word score that make the fewest errors on a dev set.
#pragma once

#include <string>
#include <vector>

#include "letter_search/letter_decoder.h"
#include "letter_search/text_errors.h"

namespace jebena {

struct TuningOptions {
  void Register(Options& options);

  float min_lm_weight = 0, max_lm_weight = 4;
  float min_word_score = -6, max_word_score = 10;
  int coarse_points = 4;
  int refinements = 3;
};

struct Trial {
  SearchWeights weights;
  TextErrors errors;
};

// Tries the decoder's own weights and the centres of a coarse grid; then, round by round, the neighbours of
// the best at half the distance. The table is read once a round. Returns all trials, best first: by word
// errors, then character errors, then nearness to the decoder's weights. Warns if the best is at an end of
// its range.
std::vector<Trial> TuneWeights(const LetterDecoder& decoder, const std::string& scores_rspecifier,
                               const Transcripts& references, const TuningOptions& options, ThreadPool& pool);

}  // namespace jebena
