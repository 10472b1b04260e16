// The files of a training by epochs. With U a number of updates:
//
//   final.mdl                     when training has ended: the best model, or without dev data the last
//   best.mdl, last.mdl            the best so far, and that of the last checkpoint
//   previous.mdl, NAME.old-N      the final.mdl before this one; models that would have been overwritten
//   checkpoints/U.checkpoint      the state, the model and, with one job, the optimiser
//   checkpoints/U.best.mdl        a best model, for as long as a checkpoint names it
//   checkpoints/U.JOB.job         one of several jobs, in the round that began at U
#pragma once

#include <optional>

#include "base/descriptor.h"
#include "train/epochs/run_state.h"
#include "train/epochs/utterance_feeder.h"

namespace jebena {

// How far one of several jobs has come with its share of a round.
struct JobState {
  uint32_t round_digest = 0;
  Tally tally;
};

class TrainingFolder {
 public:
  // It gets the state and the model, and a reader that stands before the optimiser.
  template <class State>
  using Restore = FunctionRef<void(State, LetterModel, Reader&)>;

  explicit TrainingFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string FinalModel() const { return path_ + "/final.mdl"; }
  // Makes the folder, and throws if another training has it.
  void Lock();
  // Throws unless the checkpoints, with those that are there already, can take that many bytes.
  void CheckDisk(int64_t bytes) const;

  // From the last checkpoint that is whole, whose name is returned; "" if there is none.
  std::string Resume(Restore<RunState> restore) const;
  // Removes what a killed run wrote after this state. With no checkpoint, moves the folder's models aside.
  void GoOnFrom(const RunState& state) const;
  void MoveFinalAside() const;
  // Returns the checkpoint's name.
  std::string Save(const RunState& state, UtteranceFeeder& trainer, bool with_optimizer) const;
  void SaveBest(const RunState& state, const LetterModel& model) const;
  // As PREFIX.001 and so on. Returns the name.
  std::string SaveEpoch(const std::string& prefix, int epoch, const LetterModel& model) const;
  LetterModel ReadBest(const RunState& state) const;
  // Removes all but the last checkpoints, and what neither they nor the present state need.
  void Prune(const RunState& state, int checkpoints) const;

  std::string JobFile(int round, int job) const;
  void SaveJob(int round, int job, const JobState& state, UtteranceFeeder& trainer) const;
  // False if there is no whole file.
  bool ReadJob(int round, int job, Restore<JobState> restore) const;
  // Once this state is saved, only two rounds matter: the last and the next.
  void PruneJobs(const RunState& state) const;

 private:
  std::string File(int updates, std::string_view suffix) const;
  // With the numbers that begin their names, in rising order.
  std::vector<std::pair<int, std::string>> List(std::string_view suffix) const;
  void LinkBest(const RunState& state) const;

  std::string path_;
  FileDescriptor lock_;
};

}  // namespace jebena
