// The options of training on whole utterances, by epochs. docs/letter-training.md explains them.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "letters/utterances.h"
#include "optim/optimizer.h"

namespace jebena {

// Which utterances make each batch.
struct BatchOptions {
  void Register(Options& options);

  int batch_size = 16;
  int bucket_batches = 8;
  int sorted_epochs = 0;
  int batch_pixels = 0;
};

// What one update does with a batch.
struct StepOptions {
  static constexpr int kUsualPieceFrames = 6000;

  // The most frames, or pixels, that go through the network at once.
  int PieceSize(const Device& device, const LetterModel& model) const;
  void Register(Options& options);

  OptimizerOptions optimizer;
  std::string onorm = "none";
  bool sqnorm = false;
  float max_grad_norm = 0;
  int linseg_updates = 0;
  int piece_frames = 0, piece_pixels = 600'000;
};

// The learning rates over the run.
struct RateOptions {
  void Register(Options& options);

  double learning_rate = 0.001;
  double transition_rate = 0.006;
  int warmup_updates = 0;
  std::string decay = "constant";
  int decay_epochs = 0;
  int decay_updates = 0;
  double decay_factor = 1;
  double final_rate = 0;
  std::string rates_by_epoch = {};
};

// What follows from the results on the dev data.
struct DevOptions {
  void Register(Options& options);

  int valid_iters = 0;
  std::string best_by = "loss";
  double min_delta = 0.05;
  int early_stop_epochs = 0;
  int plateau_epochs = 0;
  double plateau_reduction = 0.1;
};

struct EpochOptions {
  void Register(Options& options);
  void Check() const;
  // "--name=value" for each option that can change the model.
  std::vector<std::string> ThoseThatMatter() const;

  UtteranceOptions utterances;
  BatchOptions batches;
  StepOptions step;
  RateOptions rates;
  DevOptions dev;
  int epochs = 20;
  int max_updates = 0;
  int seed = 0;
  int num_jobs = 1;
  int average_every = 100;
  double job_rate_factor = 0;

  DeviceOptions device{.precision = "auto"};
  int report_iters = 0;
  std::string summary_dir;
  double checkpoint_interval = 600;
  int max_to_keep = 5;
  std::string model_prefix;
  int save_interval = 1;
  int loader_threads = 1;
  std::string max_memory;
  bool dry_run = false;
};

}  // namespace jebena
