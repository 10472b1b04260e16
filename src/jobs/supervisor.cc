#include "jobs/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/shell.h"
#include "jobs/process_tree.h"
#include "jobs/signals.h"

namespace jebena {
namespace {

class Supervisor {
 public:
  Supervisor(const SupervisorOptions& job, JobLog& log, int input)
      : job_(job),
        log_(log),
        shell_(job.command, {.input = input,
                             .output = log.descriptor(),
                             .errors = log.descriptor(),
                             .environment = job.environment}) {}

  int Run() {
    while (Reap()) {
      if (job_.time_limit > 0 && clock_.Seconds() >= job_.time_limit) {
        Stop(128 + SIGALRM, "it reached its --time limit of " + FormatDuration(job_.time_limit));
      }
      if (ending_since_ && ending_since_->Seconds() >= job_.grace_seconds && !killing_) {
        log_.Note("Killing the processes that were still there after " + FormatDuration(job_.grace_seconds));
        killing_ = true;
      }
      if (killing_ || status_ != 0) SignalProcesses();
      const int signal = AwaitSignal(killing_ ? 0.01 : 0.25);
      if (AsksToStop(signal)) Stop(128 + SIGTERM, "it was told to stop");
      if (signal == kKillJobSignal) {
        Stop(128 + SIGKILL, "it was killed with its runner");
        killing_ = true;
      }
    }
    if (status_ != 0) log_.Note("Failed: " + failure_);
    return status_;
  }

 private:
  // False once no process is left.
  bool Reap() {
    for (;;) {
      siginfo_t child{};
      if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
      if (child.si_pid == 0) return true;
      if (child.si_pid != shell_.pid()) {
        waitpid(child.si_pid, nullptr, 0);
        continue;
      }
      const ShellCommand::Outcome outcome = shell_.Wait();
      if (outcome.status != 0) Stop(outcome.status, outcome.failure);
      // What a successful shell leaves behind, such as the gzip of >(gzip >x), may finish too.
      if (!ending_since_) ending_since_.emplace();
    }
  }

  // The first cause is the one that counts.
  void Stop(int status, const std::string& failure) {
    if (status_ != 0) return;
    status_ = status;
    failure_ = failure;
    ending_since_.emplace();
  }

  void SignalProcesses() {
    const pid_t self = getpid();
    if (!killing_) Terminate(self);
    for (const Process& process : ProcessTree(self)) {
      if (process.id == self) continue;
      if (killing_) {
        kill(process.id, SIGKILL);
      } else if (process.parent == self) {
        // An orphan in a group of its own, as under timeout(1), has nobody else to tell it.
        Terminate(process.group);
      }
    }
  }

  void Terminate(pid_t group) {
    if (!terminated_.insert(group).second) return;
    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
  }

  const SupervisorOptions& job_;
  JobLog& log_;
  ShellCommand shell_;
  Stopwatch clock_;
  std::optional<Stopwatch> ending_since_;
  std::set<pid_t> terminated_;
  bool killing_ = false;
  int status_ = 0;
  std::string failure_;
};

}  // namespace

pid_t StartSupervisor(const SupervisorOptions& job, JobLog& log) {
  const pid_t runner = getpid();
  const pid_t supervisor = fork();
  if (supervisor < 0) FailWithErrno("cannot start a job");
  if (supervisor > 0) return supervisor;
  setpgid(0, 0);
  // Another name, so that whoever kills the runners by theirs leaves us to clear up.
  prctl(PR_SET_NAME, "job-supervisor");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, kKillJobSignal);
  if (getppid() != runner) _exit(1);
  // The kernel hangs up on a group that has a stopped member when the runner dies.
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  sigprocmask(SIG_BLOCK, &hangup, nullptr);
  dup2(log.descriptor(), STDERR_FILENO);
  try {
    // Outside the terminal's own group, a read from it would stop the job for good.
    const FileDescriptor nothing(isatty(STDIN_FILENO) != 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1);
    _exit(Supervisor(job, log, nothing.number()).Run());
  } catch (const std::exception& error) {
    WriteLogLine("ERROR", error.what());
    _exit(1);
  }
}

}  // namespace jebena
