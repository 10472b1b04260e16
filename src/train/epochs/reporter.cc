#include "train/epochs/reporter.h"

#include "base/log.h"

namespace jebena {

void Reporter::AddCurve(const std::string& tag, int updates, double value) {
  if (events_ && std::isfinite(value)) events_->AddScalar(tag, updates, value);
}

void Reporter::SetClock(double earlier_seconds, Stopwatch process, double last_line) {
  earlier_seconds_ = earlier_seconds;
  process_ = process;
  last_line_ = last_line;
}

bool Reporter::IsDue(int updates, int report_iters) const {
  constexpr double kSecondsBetweenReports = 10;
  return report_iters > 0 ? updates % report_iters == 0 : Now() - last_line_ >= kSecondsBetweenReports;
}

void Reporter::Report(const RunState& state, Rates rates, int total_updates, int validations_left) {
  if (unreported_.batches == 0) return;
  const double now = Now();
  // Saves follow the clock, so they belong in the mean; validations are counted.
  const Pace& pace = state.pace;
  const double per_update = (now - pace.first_second - pace.validating) / (state.updates - pace.first_update);
  ReportLine line{
      .epoch = state.epoch + 1,
      .updates = state.updates,
      .total_updates = total_updates,
      .rates = rates,
      .tally = std::exchange(unreported_, {}),
      .seconds = now - std::exchange(last_line_, now),
      .runtime = now,
      .seconds_left = (total_updates - state.updates) * per_update + validations_left * pace.per_validation,
      .dev_errors = {}};
  for (size_t i = 0; i < dev_names_.size(); ++i) {
    line.dev_errors.emplace_back(dev_names_[i], i < state.dev_errors.size() ? state.dev_errors[i] : NAN);
  }
  Log("{}", line.ToString());
  if (line.tally.utterances == 0) return;
  AddCurve("train/loss", state.updates, line.tally.MeanLoss());
  AddCurve("train/TER", state.updates, line.tally.TokenErrorRate());
  AddCurve("train/rate", state.updates, rates.network);
  AddCurve("train/gradient-norm", state.updates, line.tally.gradient_norms / line.tally.batches);
  AddCurve("train/throughput", state.updates,
           (line.tally.of_images() ? line.tally.utterances : line.tally.audio_seconds) / line.seconds);
}

}  // namespace jebena
