// Tells how a training by epochs goes: the report line, the time left, and TensorBoard's curves.
#pragma once

#include <optional>

#include "base/progress.h"
#include "train/epochs/event_file.h"
#include "train/epochs/run_state.h"

namespace jebena {

// Every second from one line to the next is charged to the batches between them, whatever it was spent on.
class Reporter {
 public:
  explicit Reporter(std::vector<std::string> dev_names) : dev_names_(std::move(dev_names)) {}

  void SendCurvesTo(EventFile file) { events_ = std::move(file); }
  void AddCurve(const std::string& tag, int updates, double value);

  // The time of the whole training, with that of the processes before this one.
  double Now() const { return earlier_seconds_ + process_.Seconds(); }
  void SetClock(double earlier_seconds, Stopwatch process, double last_line);

  void Add(const Tally& tally) { unreported_ += tally; }
  bool IsDue(int updates, int report_iters) const;
  // Does nothing if there has been no batch since the last line.
  void Report(const RunState& state, Rates rates, int total_updates, int validations_left);

 private:
  std::vector<std::string> dev_names_;
  std::optional<EventFile> events_;
  Stopwatch process_;
  double earlier_seconds_ = 0, last_line_ = 0;
  Tally unreported_;
};

}  // namespace jebena
