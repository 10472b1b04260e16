// Lets long work choose the moment at which SIGINT or SIGTERM ends it.
#pragma once

namespace jebena {

// While one exists, those signals are only noted. A second SIGINT kills at once; a second SIGTERM does not,
// because a process often gets one from each of several supervisors.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  ~StopSignals();

  static bool received();
  // Ends the process by the signal that was received, as its parent expects.
  [[noreturn]] static void Obey();
};

}  // namespace jebena
