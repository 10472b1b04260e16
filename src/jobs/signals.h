// A runner has no signal handlers: it blocks the signals that concern it, and takes them when it waits.
#pragma once

#include <csignal>

namespace jebena {

// Tells a supervisor to kill its job at once. A runner ignores it, as Grid Engine sends it before a pause.
constexpr int kKillJobSignal = SIGUSR1;

void BlockRunnerSignals();
// The next blocked signal, or 0 if the time passes without one.
int AwaitSignal(double seconds);
// INT, TERM, or the USR2 with which Grid Engine announces a kill.
bool AsksToStop(int signal);
// A shell stops its script at Ctrl-C only if the command that it was running died of the signal.
[[noreturn]] void DieOf(int signal);

}  // namespace jebena
