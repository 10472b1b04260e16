// Sums that do not depend on their order, and so not on how a corpus is divided among jobs.
//
// Each term is first rounded to a multiple of 2^-16. A double holds every such multiple up to 2^37, so below
// that no addition rounds. Larger sums are still as accurate as any, but their last bit may follow the order.
#pragma once

namespace jebena {

constexpr double OnGrid(double term) {
  // Doubles of this size are 2^-16 apart.
  constexpr double kShift = 0x1.8p36;
  return (term + kShift) - kShift;
}

}  // namespace jebena
