// The transcript with the fewest expected word errors, and its confidences (Xu, Povey, Mangu and Zhu,
// "Minimum Bayes risk decoding and system combination based on a recursion for edit distance", 2011).
//
// A guess is a row of slots: its words, with an empty slot before, between and after them. The edit distance
// recursion runs over the lattice, and averages where paths meet, weighting each by its probability. Tracing
// it back gives the posterior of each word in each slot. The likeliest words make a guess that is no worse,
// and so on until nothing changes.
#pragma once

#include <vector>

#include "decoder/word_times.h"

namespace jebena {

struct BayesRiskOptions {
  bool improve = true;        // If false, only the times and confidences of the first guess are found.
  bool with_silence = false;  // Whether the result has the empty slots too.
};

struct BayesRiskResult {
  std::vector<TimedWord> words;  // They do not overlap.
  double expected_errors = 0;
  // For each slot, empty ones too: the words with their posteriors, the likeliest first; and its times.
  Posterior sausage;
  std::vector<TimedWord> slots;
};

// Their beginnings and ends, as a table's value.
struct WordTimes {
  void Write(Writer& out) const;

  const std::vector<TimedWord>& words;
};

// The lattice's total costs are taken as negated log-probabilities, so scale it first; for right times, align
// its words. The first guess is the best path unless one is given. Throws if there is no path.
BayesRiskResult MinimizeBayesRisk(CompactLattice lattice, const BayesRiskOptions& options = {},
                                  const std::vector<int>* first_guess = nullptr);

}  // namespace jebena
