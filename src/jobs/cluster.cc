#include "jobs/cluster.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <filesystem>
#include <map>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"
#include "jobs/cluster_config.h"
#include "jobs/console.h"
#include "jobs/job_log.h"
#include "jobs/mailbox.h"
#include "jobs/node.h"
#include "jobs/settings.h"
#include "jobs/signals.h"

namespace jebena {
namespace {

// Runs a command if we die while this exists: a shell waits for the end of a pipe that only we hold open.
class LastWill {
 public:
  explicit LastWill(const std::string& command)
      : nothing_(open("/dev/null", O_WRONLY | O_CLOEXEC)),
        shell_(Script(command), {.input = pipe_.read_end.number(),
                                 .output = nothing_.number(),
                                 .errors = nothing_.number(),
                                 .own_process_group = true}) {}

 private:
  // It must not keep the locks that we inherited. The second try is for a submission that was under way.
  static std::string Script(const std::string& command) {
    return fmt::format(
        "for n in /proc/$$/fd/*; do n=${{n##*/}}; ((n < 3)) || exec {{n}}>&-; done; read -r; {0}; sleep 1; "
        "{0}",
        command);
  }

  Pipe pipe_;
  FileDescriptor nothing_;
  ShellCommand shell_;  // Last, so that it is killed before the pipe closes.
};

std::string LogName(const JobRequest& request) { return std::filesystem::path(request.log).filename(); }

Mailbox MailboxFor(const JobRequest& request) {
  const std::string name = LogName(request);
  if (name.empty() || name == "." || name == "..") Fail("the log {} is a folder", request.log);
  return Mailbox(std::filesystem::absolute(request.At(0).log).parent_path() / "q" / name);
}

// "train.3.JOB-9f2c41d07a5e": plain enough for any scheduler.
std::string NewArrayName(const JobRequest& request) {
  std::string name = std::filesystem::path(request.log).stem().string().substr(0, 40);
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '_'; });
  if (name.empty() || std::isalpha(name[0]) == 0) name.insert(0, "job");
  std::random_device random;
  return fmt::format("{}-{:08x}{:04x}", name, random(), random() & 0xffff);
}

ClusterConfig ConfigFor(const JobRequest& request, const Scheduler::Dialect& dialect) {
  if (!request.cluster_config.empty()) return ClusterConfig::Read(request.cluster_config);
  return FileExists(dialect.config_file) ? ClusterConfig::Read(dialect.config_file)
                                         : ClusterConfig::FromText(dialect.usual_config);
}

class Submitter {
 public:
  Submitter(const JobRequest& request, const Scheduler& scheduler)
      : request_(request),
        granted_(request),
        scheduler_(scheduler),
        config_(ConfigFor(request, scheduler.dialect())) {
    for (int job = 0; job < request.size(); ++job) waiting_.push_back(job);
  }

  void Run() {
    BlockRunnerSignals();
    ClearEarlierRun();
    while (!waiting_.empty()) {
      // Slurm's default MaxArraySize.
      constexpr int kMostTasks = 1000;
      for (; !waiting_.empty() && std::ssize(open_) < kMostTasks; waiting_.pop_front())
        open_.push_back(waiting_.front());
      RunOpenJobs();
    }
    mailbox_.Remove();
    board_.Close();
  }

 private:
  void RunOpenJobs() {
    for (int retries = 0;; ++retries) {
      const std::string cause = RunArray();
      if (open_.empty()) break;
      const std::string lost =
          fmt::format("the cluster interrupted or lost {} of the jobs of {}{}", open_.size(), request_.log,
                      cause.empty() ? "" : " (" + cause + ")");
      if (retries == settings_.retries) {
        Fail("{}, in each of {} tries. Do the nodes see {}, and do --mem and --time suffice?", lost,
             retries + 1, mailbox_.folder());
      }
      Notice(lost + "; submitting them again");
      for (const int job : open_) {
        board_.Interrupted(job);
        std::filesystem::remove(mailbox_.Path(fmt::format("{}.state", job)));
      }
    }
  }

  // The jobs of a submitter that was killed must be gone before ours write the same files.
  void ClearEarlierRun() {
    array_ = mailbox_.owner().array;
    if (!array_.empty() && scheduler_.Look(array_).kind < QueueState::kGone) {
      Notice(fmt::format("cancelling {}, which an earlier command left in the queue", array_));
      mailbox_.SetOwner("nobody", 0);
      if (!Cancel()) Fail("{} is still in the queue; try again when it has gone", array_);
    }
    mailbox_.Remove();
    MakeFolder(mailbox_.folder());
    // On a slow file system an old log could pass for the new one.
    std::map<std::string, std::set<std::string>> listings;
    for (const int job : waiting_) {
      const std::filesystem::path log = std::filesystem::absolute(request_.At(job).log);
      const auto [listing, is_new] = listings.try_emplace(log.parent_path());
      if (is_new) listing->second = NamesIn(log.parent_path());
      if (listing->second.contains(log.filename()) && std::filesystem::is_regular_file(log))
        unlink(log.c_str());
    }
  }

  // Returns when nothing more will come of the array, with what the scheduler said about any jobs left open.
  std::string RunArray() {
    array_ = NewArrayName(request_);
    mailbox_.SetOwner(array_, beats_);
    const LastWill will(scheduler_.CancelCommand(array_));
    try {
      Submit();
      return Follow();
    } catch (const std::exception&) {
      AskShell(scheduler_.CancelCommand(array_));
      throw;
    }
  }

  void Submit() {
    const std::string script = mailbox_.Path("job.sh");
    for (;;) {
      const std::string array_options = scheduler_.ArrayOptions(
          {array_, mailbox_.Path("errors"), static_cast<int>(open_.size()), request_.most_at_once});
      const bool without_gpu = granted_.gpus < request_.gpus;
      WriteFile(script, NodeScript(request_, open_, array_, mailbox_, scheduler_.dialect(), without_gpu));
      const std::string command =
          fmt::format("{} {} {}", config_.SubmitCommand(granted_), array_options, ShellQuote(script));
      // These describe this machine, not the node.
      const Reply reply = AskShell(
          "unset CUDA_VISIBLE_DEVICES JEBENA_GPUS JEBENA_GPU_LEASE JEBENA_MEMORY JEBENA_LEASE_DIR; " +
          command);
      if (reply.ok) {
        if (without_gpu) NoticeNoGpu(request_, "this cluster");
        return;
      }
      // A site may allow smaller arrays.
      if (open_.size() > 1 && reply.text.find("Invalid job array") != std::string::npos) {
        waiting_.insert(waiting_.begin(), open_.begin() + std::ssize(open_) / 2, open_.end());
        open_.resize(open_.size() / 2);
        continue;
      }
      const std::pair asked(granted_.gpus, granted_.memory_bytes);
      scheduler_.DropUncounted(granted_);
      if (asked == std::pair(granted_.gpus, granted_.memory_bytes)) {
        Fail(
            "cannot submit the jobs: {}\nThe command was: {}\nIts options can be set in {}, or with --config",
            reply.text, command, scheduler_.dialect().config_file);
      }
    }
  }

  // Files are cheap to look at and the scheduler is not. Both are asked less often as the jobs grow older.
  std::string Follow() {
    constexpr double kMostSecondsUnanswered = 1800;
    const Stopwatch age;
    Stopwatch since_look, since_answer;
    std::optional<Stopwatch> since_gone;
    std::string announced;
    for (;;) {
      Pause(std::clamp(age.Seconds() / 20, 0.02, 1.0));
      Collect();
      if (open_.empty()) return "";
      board_.Refresh();
      if (since_gone) {
        if (std::ranges::any_of(open_, [&](int job) { return since_status_.contains(job); })) continue;
        // A job that says nothing may have ended well, and its word be on the way.
        const auto interrupted = [&](int job) { return mailbox_.State(job) == Mailbox::kInterrupted; };
        if (std::ranges::all_of(open_, interrupted) || since_gone->Seconds() > settings_.patience_seconds) {
          const std::vector<std::string> errors = LastLines(mailbox_.Path("errors"));
          return errors.empty() ? "" : errors.back();
        }
        continue;
      }
      if (since_look.Seconds() < std::clamp(age.Seconds() / 5, 1.0, 30.0)) continue;
      const QueueState state = scheduler_.Look(array_);
      since_look = Stopwatch();
      if (state.kind == QueueState::kGone) since_gone.emplace();
      if (state.kind == QueueState::kStuck) {
        Cancel();
        Collect();
        return state.reason;
      }
      if (state.kind != QueueState::kUnknown) since_answer = Stopwatch();
      if (since_answer.Seconds() > kMostSecondsUnanswered)
        Fail("the scheduler has stopped answering: {}", state.reason);
      const bool is_news =
          state.kind == QueueState::kUnknown ||
          (state.kind == QueueState::kWaiting && age.Seconds() > settings_.report_seconds / 2);
      if (is_news && std::exchange(announced, state.reason) != state.reason) {
        Notice(fmt::format("{} is waiting for the scheduler: {}", array_, state.reason));
      }
    }
  }

  // Meanwhile shows the jobs that we live, and heeds a signal to stop.
  void Pause(double seconds) {
    if (const int signal = AwaitSignal(seconds); AsksToStop(signal)) {
      Notice(fmt::format("cancelling {}; Ctrl-C leaves without waiting for its jobs to end", array_));
      Cancel();
      DieOf(signal);
    }
    if (since_beat_.Seconds() < std::min(2.0, settings_.patience_seconds / 4)) return;
    since_beat_ = Stopwatch();
    if (mailbox_.owner().array != array_) Fail("another command has taken over the jobs of {}", request_.log);
    mailbox_.SetOwner(array_, ++beats_);
  }

  // True once the array has left the queue.
  bool Cancel() {
    AskShell(scheduler_.CancelCommand(array_));
    for (const Stopwatch clock; scheduler_.Look(array_).kind != QueueState::kGone;) {
      if (clock.Seconds() > settings_.grace_seconds + settings_.patience_seconds) return false;
      const Stopwatch pause;
      while (pause.Seconds() < std::clamp(clock.Seconds() / 4, 0.2, 5.0)) {
        if (AwaitSignal(0.1) == SIGINT) DieOf(SIGINT);
      }
    }
    return true;
  }

  void Collect() {
    const std::set<std::string> there = NamesIn(mailbox_.folder());
    std::erase_if(open_, [&](int job) {
      const std::string state = there.contains(fmt::format("{}.state", job)) ? mailbox_.State(job) : "";
      const std::optional<int> status = TryParse<int>(state);
      if (there.contains(fmt::format("{}.out", job))) Relay(job);
      if (state == Mailbox::kRunning) board_.Started(job);
      if (state == Mailbox::kInterrupted) board_.Interrupted(job);
      if (!status || !LogHasArrived(job, *status)) return false;
      board_.Ended(job, *status);
      return true;
    });
  }

  void Relay(int job) {
    const std::string said = mailbox_.Read(fmt::format("{}.out", job));
    size_t& shown = relayed_[job];
    if (said.size() > shown) Tell(std::string(Trim(said.substr(shown))) + "\n");
    shown = std::max(shown, said.size());
  }

  // Scripts read the logs next, and a log that has arrived suggests that the job's other files have.
  bool LogHasArrived(int job, int status) {
    const std::filesystem::path log = std::filesystem::absolute(request_.At(job).log);
    if (!logs_.contains(log)) {
      for (const std::string& name : NamesIn(log.parent_path())) logs_.insert(log.parent_path() / name);
    }
    const std::vector<std::string> lines = logs_.contains(log) ? LastLines(log) : std::vector<std::string>();
    if (!lines.empty() && lines.back().starts_with(fmt::format("# Ended (code {})", status))) return true;
    // The cause of a failure may be that no log could be written.
    return since_status_[job].Seconds() > settings_.patience_seconds / (status == 0 ? 1 : 20);
  }

  const JobRequest& request_;
  JobRequest granted_;  // Without the needs that the cluster does not count.
  const Scheduler& scheduler_;
  const ClusterConfig config_;
  const RunnerSettings settings_;
  const Mailbox mailbox_ = MailboxFor(request_);
  JobBoard board_{request_, settings_.report_seconds};

  std::string array_;
  std::vector<int> open_;                 // The jobs of the array that have not ended.
  std::deque<int> waiting_;               // For a later array.
  std::set<std::filesystem::path> logs_;  // That have been listed.
  std::map<int, size_t> relayed_;
  std::map<int, Stopwatch> since_status_;
  int64_t beats_ = 0;
  Stopwatch since_beat_;
};

}  // namespace

void RunOnCluster(JobRequest request, const Scheduler& scheduler) {
  request.most_at_once = std::min(request.most_at_once, RunnerSettings().most_jobs);
  // Slurm would take a job that no node can run, and keep it waiting for ever.
  if (const int most = request.threads > 1 ? scheduler.MostCores() : 0; most > 0)
    request.threads = std::min(request.threads, most);
  Submitter(request, scheduler).Run();
}

}  // namespace jebena
