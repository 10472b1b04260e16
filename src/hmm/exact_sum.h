// Sums that do not depend on their order, and so not on how a corpus is divided among jobs.
//
// Each term is first rounded to a multiple of 2^-16. A double holds every such multiple up to 2^37, so below
// that no addition rounds. Larger sums are still as accurate as any, but their last bit may follow the order.
#pragma once

#include <cmath>

namespace jebena {

constexpr double kLargestExactSum = 0x1p37;
// Doubles of this size are 2^-16 apart.
constexpr double kGridShift = 0x1.8p36;

constexpr double OnGrid(double term) { return (term + kGridShift) - kGridShift; }

// For sums over a whole corpus, whose terms are sums over an utterance: multiples of 2^-10, exact up to 2^43.
// That is 3,000 hours of features of magnitude 90.
inline double OnCoarseGrid(double term) { return std::rint(term * 0x1p10) * 0x1p-10; }

}  // namespace jebena
