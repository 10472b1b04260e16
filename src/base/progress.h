// Signs of life from long work.
#pragma once

#include <cstdint>
#include <string>

namespace jebena {

class Stopwatch {
 public:
  Stopwatch();
  double Seconds() const;

 private:
  double start_;
};

// "45s", "3m05s", "2h10m".
std::string FormatDuration(double seconds);

// Logs the count every ten seconds, with the time left if the total is known.
class Progress {
 public:
  explicit Progress(std::string unit, int64_t total = 0) : unit_(std::move(unit)), total_(total) {}

  void Advance(int64_t steps = 1);
  int64_t done() const { return done_; }

 private:
  std::string unit_;
  int64_t total_;
  int64_t done_ = 0;
  Stopwatch since_start_, since_report_;
};

}  // namespace jebena
