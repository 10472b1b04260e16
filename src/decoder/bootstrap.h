// How far a word error rate can be trusted (Bisani and Ney, "Bootstrap estimates for confidence intervals in
// ASR performance evaluation", 2004): test sets of the same size are drawn from the utterances, with
// replacement.
#pragma once

#include <string>
#include <vector>

#include "decoder/word_errors.h"

namespace jebena {

// In percent: the mean of the draws, and the range that holds 95% of a normal distribution like theirs.
struct RateInterval {
  double mean, low, high;
};
RateInterval BootstrapInterval(const std::vector<WordErrors>& utterances, int replications);

// How often two systems would differ by as many errors, were it a toss of a coin which of them had which
// result on each utterance: the p-value of a paired permutation test.
double ChanceOfDifference(const std::vector<WordErrors>& first, const std::vector<WordErrors>& second,
                          int draws);

// For each of one or two tables of hypotheses, a line "Set1: %WER 5.17 95% Conf Interval [ 3.52, 6.82 ]"; for
// two, also the share of the draws in which the second has fewer errors. `mode` is that of PairTranscripts;
// if it is "present", the utterances that both tables have are scored.
std::string BootstrapReport(Transcripts references, const std::vector<std::string>& hypothesis_rspecifiers,
                            const std::string& mode, int replications);

}  // namespace jebena
