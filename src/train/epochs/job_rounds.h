// Training by several jobs. In a round, they take the next batches of the epoch in turn, each from the same
// model but with its own optimiser state; then their models are averaged.
#pragma once

#include "train/epochs/epoch_run.h"

namespace jebena {

// Jobs count from 1. One that was stopped goes on, and one that has finished does nothing.
void TrainShareOfRound(EpochRun& run, int job);
// Gives the run the mean of the jobs' models, weighted by their batches, and moves it past the round.
void AverageRound(EpochRun& run);

}  // namespace jebena
