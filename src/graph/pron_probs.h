// The probabilities of pronunciations and silences, from counts (Chen, Xu, Wu, Povey and Khudanpur, 2015).
//
// With s the share of all gaps that are silent, a pronunciation w gets
//
//   probability       (uses of w + 1) / (the same, summed over the pronunciations of its word),
//   P(w)              (silences after w + 2 s) / (gaps after w + 2),
//   a factor          (silences before w + 2) / (those that P of the words before it predicts + 2),
//
// and a like factor for gaps without silence. The files keep two decimals of the last three.
#pragma once

#include <string>

#include "graph/pron_counts.h"

namespace jebena {

// Writes a new dict folder with lexiconp.txt and, if there are counts of silences, lexiconp_silprob.txt and
// silprob.txt. With `max_normalize`, the likeliest pronunciation of each word gets the probability 1.
void AddPronProbabilities(const std::string& source, const PronCounts& counts, bool max_normalize,
                          const std::string& target);

}  // namespace jebena
