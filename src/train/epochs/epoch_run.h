// A training by epochs as one process sees it: the data, the state and the trainer, and what happens between
// updates. Who makes the updates, this process or several jobs, is left to epoch_training.cc.
#pragma once

#include "train/epochs/epoch_training.h"
#include "train/epochs/letter_plan.h"
#include "train/epochs/reporter.h"
#include "train/epochs/training_folder.h"
#include "train/saver.h"

namespace jebena {

class EpochRun {
 public:
  // Reads the data, and the last checkpoint or else the initial model. Writes nothing.
  EpochRun(const EpochOptions& options, const EpochFiles& files, TrainingFolder& folder);

  const EpochOptions& options() const { return options_; }
  const TrainingFolder& folder() const { return folder_; }
  const LetterPlan& plan() const { return plan_; }
  RunState& state() { return state_; }
  UtteranceFeeder& trainer() { return *trainer_; }
  // With a fresh optimiser.
  void SetModel(LetterModel model);
  // Whether it comes from a checkpoint with the very same settings.
  bool is_unchanged() const { return unchanged_; }

  int batches_per_epoch() const { return batches_per_epoch_; }
  int total_updates() const;
  bool IsFinished() const;
  // The batches from here until the end of the epoch or of the run, or the next validation.
  int BatchesUntilReview() const;

  // Logs what will be trained and what that needs, and throws if the disk is too small.
  void LogPlan() const;
  // Starts the clock and the curves, and clears the folder for more training.
  void Begin();
  // In a later process of a run of several jobs, so many seconds after the one that called Begin started.
  void Continue(double seconds_so_far);
  // Trains on the batches at these distances from the present position, and calls `done` after each,
  // then saves if that is due, and calls `review`.
  void Train(
      const std::vector<int>& offsets, Saver& saver, FunctionRef<void(const Tally&)> done,
      FunctionRef<void()> review = [] {});
  // Moves the position past the tally's batches.
  void Advance(const Tally& tally);
  // Validates, reports and ends the epoch, as far as those are due and not yet done. True if the state
  // changed.
  bool Review(Saver& saver, bool must_report = false);
  // Returns what it saved, for the log.
  std::string Save();
  // Says why training has ended, and writes final.mdl.
  void Finish();

 private:
  void Restore(RunState saved, LetterModel model, Reader& in);
  Rates RatesAt(int update) const;
  bool IsAtAnEnd() const;  // Of an epoch, or of the run.
  int ValidationsLeft() const;
  void Validate(Saver& saver);
  void CheckSkipped() const;
  void EndEpoch();

  Stopwatch process_;
  const EpochOptions& options_;
  TrainingFolder& folder_;
  std::unique_ptr<Device> device_;
  LetterModel initial_;  // Its network is gone once there is a trainer.
  Utterances training_;
  std::vector<DevSet> dev_;
  LetterPlan plan_;
  RunState state_;
  Reporter reporter_;
  std::optional<UtteranceFeeder> trainer_;
  int64_t parameters_;
  int batches_per_epoch_;
  bool unchanged_ = false;
};

}  // namespace jebena
