#include "train/epochs/epoch_training.h"

#include <numeric>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "train/epochs/job_rounds.h"

namespace jebena {
namespace {

void BeginOrTrainAlone(EpochRun& run) {
  run.LogPlan();
  run.Begin();
  Saver saver(run.options().checkpoint_interval, [&] { return run.Save(); });
  run.Review(saver);
  if (run.options().num_jobs > 1) {
    // For the launcher's --mem.
    WriteFile(run.folder().path() + "/checkpoints/job_memory",
              fmt::format("{}M\n", (run.plan().memory.host_peak() >> 20) + 1));
  }
  while (run.options().num_jobs == 1 && !run.IsFinished()) {
    std::vector<int> offsets(run.BatchesUntilReview());
    std::iota(offsets.begin(), offsets.end(), 0);
    run.Train(
        offsets, saver, [&](const Tally& tally) { run.Advance(tally); }, [&] { run.Review(saver); });
  }
  saver.StopIfAsked();
  Log("Saved {}", run.Save());
}

void EndRound(EpochRun& run, double seconds_so_far) {
  run.Continue(seconds_so_far);
  AverageRound(run);
  Saver saver(0, [&] { return run.Save(); });
  run.Save();
  if (run.Review(saver, /*must_report=*/true)) run.Save();
  saver.StopIfAsked();
}

void CheckTask(const EpochTask& task, int jobs) {
  if (task.part != "all" && task.part != "begin" && task.part != "job" && task.part != "average") {
    Fail("--part takes one of all, begin, job, average, not {}", Excerpt(task.part));
  }
  if (task.part == "all" && jobs > 1)
    Fail("--num-jobs={} needs steps/letters/train.sh to run the jobs", jobs);
  if (task.part != "all" && jobs == 1) Fail("--part={} is for several jobs", task.part);
  if (task.part == "job" && (task.job < 1 || task.job > jobs)) Fail("--job must be from 1 to {}", jobs);
}

}  // namespace

void EpochTask::Register(Options& options) {
  options.Add("part", &part, "Set by train.sh for several jobs: begin, job or average");
  options.Add("job", &job, "Set by train.sh: which job, from 1");
  options.Add("seconds-so-far", &seconds_so_far, "Set by train.sh: the time since it began");
}

void TrainByEpochs(const EpochOptions& options, const EpochTask& task, const EpochFiles& files) {
  options.Check();
  TrainingFolder folder(files.folder);
  if (options.dry_run) return EpochRun(options, files, folder).LogPlan();
  CheckTask(task, options.num_jobs);
  if (task.part != "job") folder.Lock();
  EpochRun run(options, files, folder);
  if ((task.part == "job" || task.part == "average") && (!run.is_unchanged() || run.IsFinished())) {
    Fail("{} has no round to do under these settings; --part=begin comes first", files.folder);
  }
  if (task.part == "job") return TrainShareOfRound(run, task.job);
  task.part == "average" ? EndRound(run, task.seconds_so_far) : BeginOrTrainAlone(run);
  if (run.IsFinished()) run.Finish();
}

}  // namespace jebena
