// One back-off model from two. It lists the n-grams of both, each with the weighted mean of its
// probabilities.
#pragma once

#include <string>
#include <vector>

#include "lm/arpa.h"

namespace jebena {

// `weight` is the share of the first. `by_history`, that is only a prior: after some words, each model counts
// by how likely it found them. So a model of words pays nothing to one of pieces in the middle of a new word.
NgramModel Interpolate(const NgramModel& first, const NgramModel& second, double weight,
                       bool by_history = false);

// The weight at which some sentences are likeliest, by expectation maximisation. Words that neither model has
// do not count. It stays a little away from 0 and 1, so that all words remain possible.
double BestInterpolationWeight(const NgramModel& first, const NgramModel& second,
                               const std::vector<std::string>& sentences);

}  // namespace jebena
