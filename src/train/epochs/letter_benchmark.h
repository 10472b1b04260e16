// How fast a letter model trains, beside how fast the CPU can multiply and add at all.
#pragma once

#include "train/epochs/utterance_feeder.h"

namespace jebena {

struct BenchmarkOptions {
  void Register(Options& options);

  DeviceOptions device{.use_gpu = "no", .num_threads = 1, .precision = "auto"};
  StepOptions step;
  int batch_size = 8, frames = 800, height = 94, steps = 3;
};

// Medians over the steps. A step is the forward pass, the criterion, the backward pass and the update.
struct BenchmarkResult {
  double wall_seconds, cpu_seconds;
  double flops;       // Of a step's products with weights; nothing else counts.
  double peak_flops;  // Per second of one core, in a loop of fused multiply-adds that runs between the steps.
};

BenchmarkResult BenchmarkLetterTraining(LetterModel model, const BenchmarkOptions& options);

}  // namespace jebena
