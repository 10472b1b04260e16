#include "base/progress.h"

#include <chrono>
#include <cmath>

#include "base/log.h"
#include "base/status_line.h"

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
  constexpr double kSecondsBetweenLines = 10, kSecondsBetweenBars = 0.25, kSecondsBeforeBar = 1;
  static const bool draws = CanShowStatus();
  done_ += steps;
  if (done_ == total_) EraseStatus();
  if (done_ == 0 || since_report_.Seconds() < (draws ? kSecondsBetweenBars : kSecondsBetweenLines)) return;
  since_report_ = Stopwatch();
  const double elapsed = since_start_.Seconds();
  const bool bounded = total_ >= done_;
  const double fraction = bounded ? static_cast<double>(done_) / static_cast<double>(total_) : 0;
  const std::string text = bounded ? fmt::format("{} of {} {}; {} left", done_, total_, unit_,
                                                 FormatDuration(elapsed / fraction - elapsed))
                                   : fmt::format("{} {} in {}", done_, unit_, FormatDuration(elapsed));
  if (!draws) {
    Log("{}", text);
  } else if (elapsed >= kSecondsBeforeBar && done_ != total_ && CanShowStatus()) {
    ShowStatus(fmt::format("{} {}{}", ProgramName(), bounded ? Bar(fraction) + " " : "", text));
  }
}

}  // namespace jebena
