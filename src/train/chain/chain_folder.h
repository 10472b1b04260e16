// How steps/nnet3/chain/train.sh knows where it stopped. Beside the models its folder has
//
//   settings     a line for each option and input that the model depends on
//   progress     the next stage
//   unfinished   the --stage of a run that has not reached its end
//
// Every stage writes its files whole or not at all, so one that was cut short is simply run again.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jebena {

struct ChainStart {
  int stage;
  std::string news;  // For the user; mostly empty.
};

// Without a stage a training goes on where it stopped, and no setting may have changed. With one they may,
// but not those that the stages before it have used; the folder is then made ready for that stage.
ChainStart ResumeChainTraining(const std::string& folder, const std::string& settings,
                               std::optional<int> stage);

// Removes the jobs' models that made NEWEST.mdl. With a positive interval, also the models before the last
// two, but for those at its multiples and those that are `kept`.
void PruneChainModels(const std::string& folder, int newest, int interval, const std::vector<int>& kept);

}  // namespace jebena
