// Each job runs under a supervisor: a fork of the runner that leads the job's process group. The kernel
// signals it when the runner dies, even by SIGKILL, and it then takes the whole group with it.
#include "jobs/local.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/shell.h"
#include "base/thread_pool.h"
#include "jobs/job_log.h"

namespace jebena {
namespace {

struct RunningJob {
  Job job;
  JobLog log;
  Stopwatch clock;
};

[[noreturn]] void Supervise(pid_t runner, const JobRequest& request, int threads, RunningJob& running) {
  setpgid(0, 0);
  std::signal(SIGTERM, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != runner) _exit(1);
  alarm(request.seconds);
  try {
    // Outside the terminal's own group, a read from it would stop the job for good.
    const FileDescriptor nothing(isatty(STDIN_FILENO) != 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1);
    ShellCommand command(running.job.command,
                         {.input = nothing.number(),
                          .output = running.log.descriptor(),
                          .errors = running.log.descriptor(),
                          .environment = {fmt::format("JEBENA_NUM_THREADS={}", threads)}});
    const ShellCommand::Outcome outcome = command.Wait();
    if (outcome.status != 0) running.log.Note("Failed: " + outcome.failure);
    _exit(outcome.status);
  } catch (const std::exception& error) {
    WriteLogLine("ERROR", error.what());
    _exit(1);
  }
}

class LocalRunner {
 public:
  explicit LocalRunner(const JobRequest& request)
      : request_(request), share_(ShareCores(request, FreeCores())) {}

  void Run() {
    for (int index = 0; index < request_.size(); ++index) {
      if (running_.size() == share_.jobs_at_once) AwaitOne();
      Start(request_.At(index));
    }
    while (!running_.empty()) AwaitOne();
    if (failures_ == 0) return;
    if (request_.size() == 1) Fail("the job failed");
    Fail("{} of {} jobs failed; their logs are {}", failures_, request_.size(), request_.log);
  }

 private:
  void Start(const Job& job) {
    RunningJob running{job, JobLog(job), {}};
    if (request_.gpus > 0 && !FileExists("/dev/nvidiactl")) {
      running.log.Note("A GPU was asked for, but this machine has none: the job runs on the CPU");
    }
    const pid_t runner = getpid();
    const pid_t supervisor = fork();
    if (supervisor < 0) FailWithErrno("cannot start a job");
    if (supervisor == 0) Supervise(runner, request_, share_.threads_per_job, running);
    running_.emplace(supervisor, std::move(running));
  }

  void AwaitOne() {
    int raw = 0;
    rusage usage{};
    pid_t supervisor = 0;
    while (!running_.contains(supervisor)) {
      supervisor = wait4(-1, &raw, 0, &usage);
      if (supervisor < 0 && errno != EINTR) FailWithErrno("cannot wait for a job");
    }
    const auto entry = running_.extract(supervisor);
    RunningJob& ended = entry.mapped();
    const int status = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    if (status != 0) kill(-supervisor, SIGKILL);
    if (WIFSIGNALED(raw)) {
      ended.log.Note(WTERMSIG(raw) == SIGALRM
                         ? "Failed: it reached its --time limit of " + FormatDuration(request_.seconds)
                         : fmt::format("Failed: it was ended by a signal ({})", strsignal(WTERMSIG(raw))));
    }
    ended.log.Finish(status, ended.clock.Seconds(), share_.threads_per_job, usage);
    if (status != 0) Report(ended.job, status);
  }

  void Report(const Job& job, int status) {
    // The jobs of an array tend to fail alike.
    constexpr int kMostShown = 3;
    if (++failures_ > kMostShown) return;
    fmt::print(stderr, "{} failed with status {}; from {}:\n{}", job.name.empty() ? "A job" : job.name,
               status, job.log, ExplainFailure(job.log));
  }

  const JobRequest& request_;
  CoreShare share_;
  std::map<pid_t, RunningJob> running_;
  int failures_ = 0;
};

}  // namespace

CoreShare ShareCores(const JobRequest& request, int cores) {
  const int that_fit = std::max(1, cores / std::max(1, request.threads));
  const int at_once = std::min(request.size(), request.most_at_once > 0 ? request.most_at_once : that_fit);
  return {at_once, request.threads > 0 ? request.threads : std::max(1, cores / at_once)};
}

void RunLocally(const JobRequest& request) { LocalRunner(request).Run(); }

}  // namespace jebena
