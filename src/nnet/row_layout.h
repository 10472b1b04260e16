// Which (time, sequence) each row of a matrix stands for.
#pragma once

#include <map>
#include <vector>

#include "compute/image_grid.h"

namespace jebena {

// For each time, how many sequences are needed. Sequences are ordered longest first, so those are the first.
using Demand = std::map<int, int>;

// The sequences of one time lie together, and one that has ended has no row: there is no padding. Times are
// ordered by their phase within the period of the outputs, and then by time. The rows that a time offset
// reads are thus a few long runs.
class RowLayout {
 public:
  struct Slot {
    bool operator==(const Slot&) const = default;

    int time, first_row, sequences;
  };

  RowLayout() = default;
  RowLayout(const Demand& demand, int period);

  int rows() const { return slots_.empty() ? 0 : slots_.back().first_row + slots_.back().sequences; }
  const std::vector<Slot>& slots() const { return slots_; }
  // Null if there is no row at that time.
  const Slot* Find(int time) const;
  // The rows of each sequence, in order of time.
  std::vector<std::vector<int>> RowsBySequence() const;
  // For whole images of these heights, of which each row of pixels is a sequence.
  ImageGrid Grid(std::span<const int> heights) const;

  bool operator==(const RowLayout&) const = default;

 private:
  std::pair<int, int> Rank(int time) const { return {(time % period_ + period_) % period_, time}; }

  int period_ = 1;
  std::vector<Slot> slots_;
};

}  // namespace jebena
