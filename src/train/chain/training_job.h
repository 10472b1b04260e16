// nnet3-chain-train: reads minibatches, trains, and can be stopped and started again at any moment.
#pragma once

#include "train/chain/example_feeder.h"

namespace jebena {

struct TrainingJobOptions {
  void Register(Options& options);

  DeviceOptions device;
  ChainJobOptions trainer;
  bool binary = true;
  bool dry_run = false;
  std::string checkpoint, workers;
  double checkpoint_interval = 240;
  int64_t expected_examples = 0;
};

struct TrainingJobFiles {
  std::string network, denominator, examples, output;
};

// A job that finds a checkpoint of the same network, graph and options passes over the minibatches that it
// has trained on, checks that they are the same, and goes on to the bytes of an unbroken run.
void RunTrainingJob(const TrainingJobOptions& options, const TrainingJobFiles& files, Device& device);

}  // namespace jebena
