#include "jobs/scheduler.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/shell.h"
#include "base/text.h"

namespace jebena {
namespace {

bool Mentions(const Reply& reply, std::string_view words) {
  return reply.text.find(words) != std::string::npos;
}

class Slurm : public Scheduler {
 public:
  Dialect dialect() const override {
    return {"slurm",
            "slurm.pl",
            "conf/slurm.conf",
            "command sbatch --export=ALL --nodes=1 --ntasks=1\n"
            "option num_threads=* --cpus-per-task=$0\n"
            "option mem=* --mem=$0\n"
            "option gpu=* --gres=gpu:$0\n"
            "option time=* --time=$0\n",
            "SLURM_ARRAY_TASK_ID",
            "SLURM_CPUS_ON_NODE"};
  }

  std::string ArrayOptions(const Array& array) const override {
    return fmt::format("--job-name={} --array=1-{}{} --open-mode=append --output={}", array.name, array.tasks,
                       array.most_at_once < array.tasks ? fmt::format("%{}", array.most_at_once) : "",
                       ShellQuote(ReplaceAll(array.output, "%", "%%")));
  }

  std::string CancelCommand(const std::string& name) const override {
    return fmt::format("scancel --user={} --name={}", getuid(), ShellQuote(name));
  }

  QueueState Look(const std::string& name) const override {
    const Reply reply = AskShell("squeue --all --noheader --format='task %T %r' --name=" + ShellQuote(name));
    if (!reply.ok) return {QueueState::kUnknown, reply.text};
    QueueState state{QueueState::kGone, ""};
    for (const std::string& line : Split(reply.text, "\n")) {
      if (!line.starts_with("task ")) continue;
      const auto [phase, reason] = SplitFirstWord(line.substr(5));
      const bool stuck = reason.starts_with("launch failed") || reason == "JobHoldMaxRequeue";
      const QueueState::Kind kind = phase != "PENDING" ? QueueState::kRunning
                                    : stuck            ? QueueState::kStuck
                                                       : QueueState::kWaiting;
      if (kind < state.kind) state = {kind, reason};
    }
    return state;
  }

  void DropUncounted(JobRequest& request) const override {
    const Reply nodes = AskShell("sinfo --all --noheader --exact --format='%m %G'");
    if (!nodes.ok) return;
    if (!Mentions(nodes, "gpu")) request.gpus = 0;
    // A node whose memory was never configured has one megabyte.
    if (std::ranges::all_of(Split(nodes.text, "\n"),
                            [](const std::string& node) { return node.starts_with("1 "); })) {
      request.memory_bytes = 0;
    }
  }

  int MostCores() const override {
    int most_cores = 0;
    for (const std::string& count : SplitWords(AskShell("sinfo --all --noheader --exact --format=%c").text))
      most_cores = std::max(most_cores, TryParse<int>(count).value_or(0));
    return most_cores;
  }
};

class GridEngine : public Scheduler {
 public:
  Dialect dialect() const override {
    return {"grid-engine",
            "queue.pl",
            "conf/queue.conf",
            "command qsub -V\n"
            "option num_threads=1\n"
            "option num_threads=* -pe smp $0\n"
            "option mem=* -l mem_free=$0\n"
            "option gpu=* -l gpu=$0\n"
            "option time=* -l h_rt=$0\n",
            "SGE_TASK_ID",
            "NSLOTS"};
  }

  // The leading colon stands for any host. Without -notify, a job would get no warning before KILL.
  std::string ArrayOptions(const Array& array) const override {
    return fmt::format("-N {} -t 1-{}{} -S /bin/bash -notify -j y -o {}", array.name, array.tasks,
                       array.most_at_once < array.tasks ? fmt::format(" -tc {}", array.most_at_once) : "",
                       ShellQuote(":" + array.output));
  }

  std::string CancelCommand(const std::string& name) const override { return "qdel " + ShellQuote(name); }

  QueueState Look(const std::string& name) const override {
    const Reply reply = AskShell("qstat -j " + ShellQuote(name));
    if (Mentions(reply, "jobs do not exist")) return {QueueState::kGone, ""};
    if (!reply.ok) return {QueueState::kUnknown, reply.text};
    QueueState state{QueueState::kWaiting, ""};
    for (const std::string& line : Split(reply.text, "\n")) {
      if (line.starts_with("usage ")) return {QueueState::kRunning, ""};
      if (line.starts_with("error reason")) state = {QueueState::kStuck, Join(SplitWords(line), " ")};
    }
    return state;
  }

  void DropUncounted(JobRequest& request) const override {
    const Reply resources = AskShell("qconf -sc");
    if (resources.ok && !Mentions(resources, "gpu")) request.gpus = 0;
  }
};

}  // namespace

Reply AskShell(const std::string& command) {
  Pipe pipe;
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const int sink = pipe.write_end.number();
  // In a group of its own, so that Ctrl-C does not cut off a submission or its cancelling.
  ShellCommand shell(command,
                     {.input = nothing.number(), .output = sink, .errors = sink, .own_process_group = true});
  pipe.write_end.Close();
  ReadBuffer output(pipe.read_end.number());
  const std::string text(std::istreambuf_iterator<char>(&output), {});
  return {shell.Wait().status == 0, std::string(Trim(text))};
}

std::unique_ptr<Scheduler> Scheduler::Named(const std::string& name) {
  if (name == "slurm") return std::make_unique<Slurm>();
  if (name == "grid-engine") return std::make_unique<GridEngine>();
  Fail("expected slurm or grid-engine, found {}", Excerpt(name));
}

}  // namespace jebena
