// The options of training on whole utterances, by epochs. docs/letter-training.md explains them.
#pragma once

#include <string>

#include "base/options.h"
#include "nnet/gradient_descent.h"

namespace jebena {

// Which utterances make each batch.
struct BatchOptions {
  void Register(Options& options);

  int batch_size = 16;     // --batch-size
  int bucket_batches = 8;  // --bucket-batches
  int sorted_epochs = 0;   // --sorted-epochs: the first epochs go from short to long
};

// What one update does with a batch.
struct StepOptions {
  void Register(Options& options);

  DescentOptions descent;      // --optimizer --momentum --weight-decay and so on
  std::string onorm = "none";  // --onorm=none|target|input
  bool sqnorm = false;         // --sqnorm
  float max_grad_norm = 0;     // --max-grad-norm; 0 for no clipping
  int linseg_updates = 0;      // --linseg-updates
  int piece_frames = 6000;     // --piece-frames
};

// The learning rates over the run.
struct RateOptions {
  void Register(Options& options);

  double learning_rate = 0.001;    // --learning-rate
  double transition_rate = 0.006;  // --transition-rate: ASG's, wav2letter's lrcrit
  int warmup_updates = 0;          // --warmup-updates
  std::string decay = "constant";  // --decay=constant|step|cosine
  int decay_epochs = 0;            // --decay-epochs, or
  int decay_updates = 0;           // --decay-updates: wav2letter's stepsize
  double decay_factor = 1;         // --decay-factor: its gamma
  double final_rate = 0;           // --final-rate: where the cosine ends
};

// What follows from the results on the dev data.
struct DevOptions {
  void Register(Options& options);

  int valid_iters = 0;             // --valid-iters; the end of each epoch is validated anyway
  std::string best_by = "loss";    // --best-by=loss|ter
  double min_delta = 0.05;         // --min-delta: es_min_delta
  int early_stop_epochs = 0;       // --early-stop-epochs; 0 for never
  int plateau_epochs = 0;          // --plateau-epochs; 0 for never
  double plateau_reduction = 0.1;  // --plateau-reduction
};

// letter-train also takes the options of the device, and of the utterances (augmentation, feature cache).
struct EpochOptions {
  void Register(Options& options);

  BatchOptions batches;
  StepOptions step;
  RateOptions rates;
  DevOptions dev;
  int epochs = 20;          // --epochs; 0 for no limit
  int max_updates = 0;      // --max-updates; 0 for no limit
  int seed = 0;             // --seed
  int num_jobs = 1;         // --num-jobs
  int average_every = 100;  // --average-every: the most updates of each job between averages

  int report_iters = 0;              // --report-iters; 0 for every 10 seconds
  std::string summary_dir;           // --summary-dir
  double checkpoint_interval = 600;  // --checkpoint-interval, in seconds
  int max_to_keep = 5;               // --max-to-keep
  int loader_threads = 1;            // --loader-threads
  std::string max_memory;            // --max-memory
  bool dry_run = false;              // --dry-run
};

}  // namespace jebena
