// When a training saves its state: at intervals, and when SIGINT or SIGTERM asks it to stop.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>

#include "base/progress.h"
#include "base/stop_signals.h"

namespace jebena {

// While one exists, those signals end the process only inside its functions, and after a save.
class Saver {
 public:
  // `save` returns what it saved, for the log. With an interval of 0, time alone never calls for it.
  Saver(double interval, std::function<std::string()> save)
      : interval_(interval), save_(std::move(save)), signals_(std::in_place) {}
  // For a training without checkpoints, which a signal ends at once.
  Saver() = default;

  bool saves() const { return signals_.has_value(); }

  void SaveIfDue();
  void StopIfAsked();

  // A signal must be heard even while the producer is silent; and Ctrl-C makes the producer fail too.
  template <class T>
  T Await(std::future<T> coming) {
    for (bool ready = false; !ready;) {
      ready = coming.wait_for(std::chrono::milliseconds(100)) != std::future_status::timeout;
      StopIfAsked();
    }
    return coming.get();
  }

 private:
  double interval_ = 0;
  std::function<std::string()> save_;
  std::optional<StopSignals> signals_;
  Stopwatch since_save_;
};

}  // namespace jebena
