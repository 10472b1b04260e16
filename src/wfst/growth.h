// Signs of life from the algorithms that build large graphs, and a limit on their memory.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/progress.h"

namespace jebena {

// Of the whole process, in bytes; 0 for no limit.
void LimitGraphMemory(int64_t bytes);
// The most that the process has held so far.
int64_t PeakMemory();

// Counts the states of one algorithm, at no cost to small graphs. Throws once memory has passed the limit.
class Growth {
 public:
  // `unit` is what is counted, such as "states composed".
  explicit Growth(std::string unit, int64_t total = 0) : unit_(std::move(unit)), progress_(unit_, total) {}

  void Step() {
    if (++steps_ % kStride == 0) Look();
  }

 private:
  static constexpr int kStride = 1 << 12;

  void Look();

  std::string unit_;
  Progress progress_;
  int64_t steps_ = 0;
};

}  // namespace jebena
