// Where a training by epochs stands: all that a checkpoint holds but for the model and the optimiser.
#pragma once

#include "train/epochs/dev_watch.h"
#include "train/epochs/run_settings.h"

namespace jebena {

// The time since the training last began or went on, from which the time left is judged.
struct Pace {
  int first_update = 0;
  double first_second = 0;
  double validating = 0, per_validation = 0;
};

struct RunState {
  static constexpr int kNoRound = -1;

  static RunState Read(Reader& in);
  void Write(Writer& out) const;

  RunSettings settings;
  // What is done: whole epochs, batches of the next, and batches in all.
  int epoch = 0, batch = 0, updates = 0;
  // With several jobs: the update that began the round whose optimiser states they go on from.
  int last_round = kNoRound;
  Tally of_epoch;
  double last_epoch_loss = INFINITY;
  DevWatch dev;
  std::vector<double> dev_errors;  // By set, at the last validation.
  double seconds = 0;
  Pace pace;
};

}  // namespace jebena
