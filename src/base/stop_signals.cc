#include "base/stop_signals.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace jebena {
namespace {

std::atomic<int> stop_signal = 0;

void NoteStopSignal(int signal) { stop_signal = signal; }

// A signal that we were started to ignore, as in a background job, stays ignored.
void HandleStopSignals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

StopSignals::StopSignals() {
  stop_signal = 0;
  HandleStopSignals(NoteStopSignal);
}

StopSignals::~StopSignals() { HandleStopSignals(SIG_DFL); }

bool StopSignals::received() { return stop_signal != 0; }

void StopSignals::Obey() {
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
  std::_Exit(1);
}

}  // namespace jebena
