#include "jobs/local.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/memory.h"
#include "jobs/console.h"
#include "jobs/lease.h"
#include "jobs/machine.h"
#include "jobs/settings.h"
#include "jobs/signals.h"
#include "jobs/stall.h"
#include "jobs/supervisor.h"

namespace jebena {
namespace {

class LocalRunner {
 public:
  // The board may be null.
  LocalRunner(const JobRequest& request, JobBoard* board) : request_(request), board_(board) {}

  // Returns the signal that stopped the jobs, or 0.
  int Run(FunctionRef<bool()> is_wanted) {
    BlockRunnerSignals();
    if (board_ != nullptr) NoticeShortages();
    for (;;) {
      while (HasRoom() && TryStart()) {
      }
      if (running_.empty() && !lease_) return stop_signal_;
      // Our own jobs wake us when they end; for those of other runners we have to look.
      const int signal = AwaitSignal(lease_ ? std::clamp(waiting_.Seconds() / 10, 0.005, 0.1) : 0.25);
      if (AsksToStop(signal)) Stop(signal);
      if (!is_wanted()) Stop(SIGTERM);
      Reap();
      if (stop_signal_ == 0) Watch();
    }
  }

  int last_status() const { return last_status_; }

 private:
  struct Running {
    int index, threads;
    JobLog log;
    StallWatch stall;
    Stopwatch clock;
  };

  bool HasRoom() const {
    return stop_signal_ == 0 && next_ < request_.size() &&
           std::ssize(running_) < JobsAtOnce(request_, machine_);
  }

  bool LacksGpu() const { return request_.gpus > 0 && machine_.gpus.empty(); }

  void NoticeShortages() const {
    if (LacksGpu()) NoticeNoGpu(request_, "this machine");
    if (request_.threads > machine_.cores) {
      Notice(fmt::format("--num-threads {} is more than the cores here; each job gets {}", request_.threads,
                         machine_.cores));
    }
  }

  bool TryStart() {
    const Job job = request_.At(next_);
    if (!lease_) {
      lease_.emplace();
      waiting_ = Stopwatch();
    }
    // Other runners' jobs may have given memory back since we started.
    if (request_.memory_bytes > 0) machine_.memory = std::max(machine_.memory, MemoryOnOffer());
    Claim claim = ClaimFor(request_, machine_);
    claim.log = job.log;
    const Verdict verdict = lease_->Ask(std::move(claim));
    if (verdict.obstacle.empty()) {
      Start(job, verdict);
      // The supervisor holds it now.
      lease_.reset();
      return true;
    }
    // Cores change hands all the time, and a short wait for one is no news.
    const double quiet_seconds = verdict.claim.awaits == Awaits::kCores ? 10 : 0.5;
    if (running_.empty() && waiting_.Seconds() >= quiet_seconds && announced_ != verdict.claim.awaits) {
      announced_ = verdict.claim.awaits;
      Notice(fmt::format("{} is waiting for {}", job.log, verdict.obstacle));
    }
    return false;
  }

  void Start(const Job& job, const Verdict& verdict) {
    const Claim& granted = verdict.claim;
    if (next_ == 0 && granted.memory > granted.memory_capacity) {
      Notice(fmt::format("--mem asks for {}, more than the {} that are free; running such jobs one at a time",
                         FormatBytes(granted.memory), FormatBytes(granted.memory_capacity)));
    }
    JobLog log(job);
    if (LacksGpu()) log.Note("A GPU was asked for, but there is none: the job runs on the CPU");
    const int threads = ThreadsFor(request_, machine_, verdict.spare_cores);
    const pid_t supervisor =
        StartSupervisor({job.command, JobEnvironment(request_, machine_, granted, threads), request_.seconds,
                         settings_.grace_seconds},
                        log);
    const StallWatch stall(supervisor, log.descriptor(), settings_.stall_seconds);
    running_.emplace(supervisor, Running{next_, threads, std::move(log), stall, {}});
    if (board_ != nullptr) board_->Started(next_);
    ++next_;
  }

  void Stop(int signal) {
    // A second TERM is no sign of impatience: scripts pass on what their whole group was sent.
    if (stop_signal_ != 0 && signal != SIGINT) return;
    for (const auto& [supervisor, job] : running_)
      kill(supervisor, stop_signal_ == 0 ? SIGTERM : kKillJobSignal);
    if (stop_signal_ != 0) return;
    stop_signal_ = signal;
    lease_.reset();
    if (running_.empty() || board_ == nullptr) return;
    Notice(fmt::format("stopping; the jobs have {} to save their work, and Ctrl-C kills them now",
                       FormatDuration(settings_.grace_seconds)));
  }

  void Reap() {
    int raw = 0;
    rusage usage{};
    for (pid_t supervisor = 0; (supervisor = wait4(-1, &raw, WNOHANG, &usage)) > 0;) {
      const auto entry = running_.extract(supervisor);
      if (entry.empty()) continue;
      Running& ended = entry.mapped();
      last_status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
      if (last_status_ != 0) kill(-supervisor, SIGKILL);
      if (WIFSIGNALED(raw)) {
        ended.log.Note(fmt::format("Failed: it was ended by a signal ({})", strsignal(WTERMSIG(raw))));
      }
      ended.log.Finish(last_status_, ended.clock.Seconds(), ended.threads, usage);
      if (board_ != nullptr && stop_signal_ == 0) board_->Ended(ended.index, last_status_);
    }
  }

  void Watch() {
    for (auto& [supervisor, job] : running_) {
      if (const auto stall = job.stall.Check()) {
        Notice(fmt::format("the job of {} {}", request_.At(job.index).log, *stall));
      }
    }
    if (board_ != nullptr) board_->Refresh();
  }

  const JobRequest& request_;
  JobBoard* board_;
  const RunnerSettings settings_;
  Machine machine_ = Machine::Detect(request_.gpus > 0);

  int next_ = 0;
  std::optional<Lease> lease_;  // For job next_, while it waits.
  Stopwatch waiting_;
  Awaits announced_ = Awaits::kNothing;
  std::map<pid_t, Running> running_;
  int stop_signal_ = 0, last_status_ = 0;
};

}  // namespace

void RunLocally(JobRequest request) {
  if (!request.site_options.empty() || !request.scheduler_words.empty()) {
    Fail("{}: there is no such option; --help lists those that exist",
         request.site_options.empty() ? request.scheduler_words[0]
                                      : "--" + request.site_options.begin()->first);
  }
  const RunnerSettings settings;
  request.most_at_once = std::min(request.most_at_once, settings.most_jobs);
  JobBoard board(request, settings.report_seconds);
  if (const int signal = LocalRunner(request, &board).Run([] { return true; })) DieOf(signal);
  board.Close();
}

std::optional<int> RunOnBehalf(const JobRequest& request, FunctionRef<bool()> is_wanted) {
  LocalRunner runner(request, nullptr);
  if (runner.Run(is_wanted) != 0) return std::nullopt;
  // A scheduler signals a job's processes one by one, so the job may have died before our turn came.
  for (const Stopwatch clock; runner.last_status() != 0 && clock.Seconds() < 0.5;) {
    if (AsksToStop(AwaitSignal(0.1))) return std::nullopt;
  }
  return runner.last_status();
}

}  // namespace jebena
