#include "jobs/node.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "jobs/console.h"
#include "jobs/local.h"
#include "jobs/settings.h"
#include "jobs/signals.h"

namespace jebena {
namespace {

// A configuration may pass on as little as the PATH, and Grid Engine replaces even that.
constexpr const char* kCarriedVariables[] = {"PATH",
                                             "LD_LIBRARY_PATH",
                                             "LC_ALL",
                                             "OPENBLAS_NUM_THREADS",
                                             "JEBENA_ROOT",
                                             "JEBENA_BIN",
                                             "JEBENA_GRACE_SECONDS",
                                             "JEBENA_STALL_SECONDS",
                                             "JEBENA_PATIENCE_SECONDS"};

// Tells a job whether its submitter still wants it.
class SubmitterWatch {
 public:
  SubmitterWatch(const Mailbox& mailbox, std::string array) : mailbox_(mailbox), array_(std::move(array)) {}

  bool AwaitFirstSign() {
    while (mailbox_.owner().array != array_) {
      if (since_beat_.Seconds() > patience_ || AsksToStop(AwaitSignal(0.2))) return false;
    }
    since_beat_ = Stopwatch();
    return true;
  }

  bool IsAlive() {
    if (since_look_.Seconds() < std::min(2.0, patience_ / 4)) return true;
    since_look_ = Stopwatch();
    if (const Mailbox::Owner owner = mailbox_.owner(); !owner.array.empty()) {
      if (owner.array != array_) return false;
      if (std::exchange(beat_, owner.beat) != owner.beat) since_beat_ = Stopwatch();
    }
    return since_beat_.Seconds() <= 2 * patience_;
  }

 private:
  const Mailbox& mailbox_;
  const std::string array_;
  const double patience_ = RunnerSettings().patience_seconds;
  std::string beat_;
  Stopwatch since_look_, since_beat_;
};

// The scheduler has counted the cores and the memory, so the job competes for them with nobody. If it has not
// named the job's GPUs, as Grid Engine does not, they are leased on the node.
void EnterAllocation() {
  const std::string allocation = fmt::format("node-{}", getpid());
  setenv("JEBENA_LEASE", allocation.c_str(), 1);
  if (EnvironmentVariable("CUDA_VISIBLE_DEVICES")) setenv("JEBENA_GPU_LEASE", allocation.c_str(), 1);
}

}  // namespace

std::string NodeScript(const JobRequest& request, const std::vector<int>& jobs, const std::string& array,
                       const Mailbox& mailbox, const Scheduler::Dialect& dialect, bool without_gpu) {
  std::string script =
      fmt::format("#!/bin/bash\njobs=({})\njob=${{jobs[{} - 1]}}\n", Join(jobs, " "), dialect.task_variable);
  script += fmt::format("cd {} && exec >>{}/$job.out 2>&1 || exit 1\n",
                        ShellQuote(std::filesystem::current_path().string()), ShellQuote(mailbox.folder()));
  for (const char* name : kCarriedVariables) {
    if (const auto value = EnvironmentVariable(name))
      script += fmt::format("export {}={}\n", name, ShellQuote(*value));
  }
  script += request.threads > 0
                ? fmt::format("export JEBENA_NUM_THREADS={}\n", request.threads)
                : fmt::format("export JEBENA_NUM_THREADS=${{{}:-1}}\n", dialect.cores_variable);
  if (without_gpu) script += "export JEBENA_GPUS=\n";
  script += fmt::format("exec {} --scheduler {} --node {} {} $job {} {} {}",
                        ShellQuote(std::filesystem::read_symlink("/proc/self/exe").string()), dialect.name,
                        ShellQuote(mailbox.folder()), array, request.gpus, request.seconds, request.first);
  for (const std::string& word : {request.variable, request.log, request.command})
    script += " " + ShellQuote(word);
  return script + "\n";
}

void RunOnNode(const std::vector<std::string>& words) {
  if (words.size() != 9) Fail("--node is for the scripts that slurm.pl and queue.pl submit");
  const Mailbox mailbox(words[0]);
  const std::string& array = words[1];
  const int job = Parse<int>(words[2]);
  JobRequest request;
  request.gpus = Parse<int>(words[3]);
  request.seconds = Parse<int>(words[4]);
  request.first = request.last = Parse<int>(words[5]) + job;
  request.variable = words[6];
  request.log = words[7];
  request.command = words[8];

  BlockRunnerSignals();
  SubmitterWatch submitter(mailbox, array);
  if (!submitter.AwaitFirstSign() || mailbox.Status(job)) return;
  if (!mailbox.State(job).empty())
    Notice(fmt::format("the job of {} was interrupted, and starts again", request.At(0).log));
  mailbox.SetState(job, Mailbox::kRunning);
  EnterAllocation();
  const Stopwatch clock;
  std::optional<int> status;
  try {
    status = RunOnBehalf(request, [&] { return submitter.IsAlive(); });
  } catch (const Error& error) {
    Notice(error.what());
    status = 1;
  }
  // The scheduler's own time limit may strike just before ours. Another try would fare no better.
  if (!status && request.seconds > 0 && clock.Seconds() >= 0.98 * request.seconds) {
    Notice(fmt::format("the job of {} reached its --time limit", request.At(0).log));
    status = 128 + SIGALRM;
  }
  if (mailbox.owner().array == array || status) {
    mailbox.SetState(job, status ? std::to_string(*status) : Mailbox::kInterrupted);
  }
}

}  // namespace jebena
