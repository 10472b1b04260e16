#include "base/progress.h"

#include <chrono>
#include <cmath>

#include "base/log.h"

namespace jebena {
namespace {
double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
}  // namespace

Stopwatch::Stopwatch() : start_(Now()) {}
double Stopwatch::Seconds() const { return Now() - start_; }

std::string FormatDuration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

void Progress::Advance(int64_t steps) {
  constexpr double kSecondsBetweenReports = 10;
  done_ += steps;
  if (done_ == 0 || since_report_.Seconds() < kSecondsBetweenReports) return;
  since_report_ = Stopwatch();
  const double elapsed = since_start_.Seconds();
  if (total_ >= done_) {
    const double left = elapsed * static_cast<double>(total_ - done_) / static_cast<double>(done_);
    Log("{} of {} {}; {} left", done_, total_, unit_, FormatDuration(left));
  } else {
    Log("{} {} in {}", done_, unit_, FormatDuration(elapsed));
  }
}

}  // namespace jebena
