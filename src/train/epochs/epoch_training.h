// Trains a letter model by epochs, alone or in rounds of several jobs whose models are averaged.
#pragma once

#include "train/epochs/epoch_options.h"

namespace jebena {

struct EpochFiles {
  std::string initial_model;
  std::string training_data, dev_data;  // Data directories, separated by commas. There may be no dev data.
  std::string folder;
};

// With several jobs, each process does one part of the work: `begin`, and then `job` for every job and
// `average`, until there is a final.mdl.
struct EpochTask {
  void Register(Options& options);

  std::string part = "all";
  int job = 0;
  double seconds_so_far = 0;
};

void TrainByEpochs(const EpochOptions& options, const EpochTask& task, const EpochFiles& files);

}  // namespace jebena
