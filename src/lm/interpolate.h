// One back-off model from two. It lists the n-grams of both, each with the weighted mean of its
// probabilities.
#pragma once

#include <string>
#include <vector>

#include "lm/arpa.h"

namespace jebena {

// `weight` is the share of the first.
NgramModel Interpolate(const NgramModel& first, const NgramModel& second, double weight);

// The weight at which some sentences are likeliest, by expectation maximisation. Words that neither model has
// do not count. It stays a little away from 0 and 1, so that all words remain possible.
double BestInterpolationWeight(const NgramModel& first, const NgramModel& second,
                               const std::vector<std::string>& sentences);

}  // namespace jebena
