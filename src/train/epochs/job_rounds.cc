#include "train/epochs/job_rounds.h"

#include "base/log.h"
#include "model/edit.h"
#include "train/checkpoint.h"

namespace jebena {
namespace {

struct Round {
  // The rounds up to the next review are equal, so that none is a stub.
  explicit Round(EpochRun& run) : first_update(run.state().updates), jobs(run.options().num_jobs) {
    const int64_t left = run.BatchesUntilReview(), most = int64_t{jobs} * run.options().average_every;
    const int64_t rounds = (left + most - 1) / most, turns = (left + rounds * jobs - 1) / (rounds * jobs);
    batches = static_cast<int>(std::min(left, turns * jobs));

    const RunState& state = run.state();
    Digest all;
    Writer out = all.writer();
    state.settings.Write(
        out.Int(state.epoch).Int(state.batch).Int(state.last_round).Double(state.dev.rate_share));
    run.trainer().Model()->Write(out);
    digest = all.value();
  }

  // The job's batches from the `first` on, by their places in the round.
  std::vector<int> Share(int job, int first = 0) const {
    std::vector<int> offsets;
    for (int offset = job - 1 + first * jobs; offset < batches; offset += jobs) offsets.push_back(offset);
    return offsets;
  }

  int first_update, jobs, batches;
  uint32_t digest;  // Tells its files from those of a run under other settings.
};

// From where the job stopped in this round, or else with its optimiser of the last.
JobState ResumeJob(EpochRun& run, const Round& round, int job) {
  JobState state{round.digest, {}};
  run.folder().ReadJob(round.first_update, job, [&](const JobState& saved, LetterModel model, Reader& in) {
    if (saved.round_digest != round.digest || saved.tally.batches == 0) return;
    state = saved;
    run.SetModel(std::move(model));
    run.trainer().RestoreOptimizer(in);
  });
  const int last = run.state().last_round;
  if (state.tally.batches > 0 || last == RunState::kNoRound) return state;
  if (!run.folder().ReadJob(last, job, [&](const JobState&, const LetterModel&, Reader& in) {
        run.trainer().RestoreOptimizer(in);
      })) {
    Warn("Without {}, this job's optimiser begins afresh", run.folder().JobFile(last, job));
  }
  return state;
}

void AddModel(float share, LetterModel model, std::optional<LetterModel>& sum) {
  Network network = std::exchange(model.network, {});
  const Matrix transitions = model.transitions;
  if (!sum) std::ranges::fill(sum.emplace(std::move(model)).transitions.values(), 0);
  AddNetwork(share, std::move(network), sum->network);
  for (size_t i = 0; i < transitions.values().size(); ++i)
    sum->transitions.data()[i] += share * transitions.data()[i];
}

}  // namespace

void TrainShareOfRound(EpochRun& run, int job) {
  const Round round(run);
  JobState state = ResumeJob(run, round, job);
  const auto save = [&] {
    run.folder().SaveJob(round.first_update, job, state, run.trainer());
    return fmt::format("{} after {} batches", run.folder().JobFile(round.first_update, job),
                       state.tally.batches);
  };
  Saver saver(run.options().checkpoint_interval, save);
  const std::vector<int> offsets = round.Share(job, static_cast<int>(state.tally.batches));
  Progress progress("batches", std::ssize(offsets));
  run.Train(offsets, saver, [&](const Tally& tally) {
    state.tally += tally;
    progress.Advance();
  });
  Log("Wrote {}, of {} utterances", save(), state.tally.utterances);
}

void AverageRound(EpochRun& run) {
  const Round round(run);
  std::optional<LetterModel> mean;
  Tally all;
  for (int job = 1; job <= round.jobs; ++job) {
    const auto batches = static_cast<double>(round.Share(job).size());
    bool finished = false;
    run.folder().ReadJob(round.first_update, job, [&](const JobState& state, LetterModel model, Reader&) {
      finished = state.round_digest == round.digest && state.tally.batches == batches;
      all += state.tally;
      if (finished) AddModel(static_cast<float>(batches / round.batches), std::move(model), mean);
    });
    if (!finished) {
      Fail("job {} has not finished {}; give the same command again", job,
           run.folder().JobFile(round.first_update, job));
    }
  }
  run.SetModel(std::move(*mean));
  run.state().last_round = round.first_update;
  run.Advance(all);
}

}  // namespace jebena
