// Which (time, sequence) each row of a matrix stands for, in runs, so that length costs nothing.
#pragma once

#include <optional>
#include <vector>

#include "device/image_grid.h"

namespace jebena {

// The sequences of one time lie together, and one that has ended has no row: there is no padding. Sequences
// are ordered longest first, so those of any time are the first. Times are ordered by their phase within a
// period, that of the outputs, and then by time. The rows that a time offset reads are thus a few long runs.
class RowLayout {
 public:
  // The times from `time` on, a period apart.
  struct Run {
    bool operator==(const Run&) const = default;

    int time, frames, sequences, first_row = 0;
  };
  // One time.
  struct Slot {
    int time, first_row, sequences;
  };

  RowLayout() = default;
  // The least that covers the runs, which may overlap.
  RowLayout(std::span<const Run> runs, int period);
  // Of a matrix that has nothing to do with time.
  explicit RowLayout(int rows) : runs_{{0, 1, rows}} {}

  int rows() const {
    return runs_.empty() ? 0 : runs_.back().first_row + runs_.back().frames * runs_.back().sequences;
  }
  int period() const { return period_; }
  const std::vector<Run>& runs() const { return runs_; }
  // What is left of its run from that time on; nothing if there is no row then.
  std::optional<Run> From(int time) const;

  // The frames of each sequence.
  std::vector<int> Lengths() const;

  // These take time in proportion to the frames, and are for kernels and not for planning.
  std::vector<Slot> Slots() const;
  // The rows of each sequence, in order of time.
  std::vector<std::vector<int>> RowsBySequence() const;
  // For whole images of these heights, of which each row of pixels is a sequence.
  ImageGrid Grid(std::span<const int> heights) const;

  bool operator==(const RowLayout&) const = default;

 private:
  std::pair<int, int> Rank(int time) const { return {(time % period_ + period_) % period_, time}; }

  int period_ = 1;
  std::vector<Run> runs_;
};

}  // namespace jebena
