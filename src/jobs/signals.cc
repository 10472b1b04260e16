#include "jobs/signals.h"

#include <unistd.h>

#include <algorithm>

#include "base/status_line.h"

namespace jebena {
namespace {

sigset_t RunnerSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGUSR2, kKillJobSignal}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void BlockRunnerSignals() {
  // If our parent ignored it, so would we, and the statuses of our children would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = RunnerSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

int AwaitSignal(double seconds) {
  const auto nanoseconds = static_cast<int64_t>(1e9 * std::clamp(seconds, 0.0, 3600.0));
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  const sigset_t signals = RunnerSignals();
  return std::max(0, sigtimedwait(&signals, nullptr, &limit));
}

bool AsksToStop(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGUSR2; }

void DieOf(int signal) {
  EraseStatus();
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace jebena
