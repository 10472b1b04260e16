// One job of chain training: SGD over a stream of minibatches.
#pragma once

#include "chain/network_runner.h"
#include "train/memory_plan.h"

namespace jebena {

struct ChainTrainerOptions {
  void Register(Options& options);
  // The options that can change the model.
  void WriteWhatMatters(Writer& out) const;

  ChainOptions chain;
  OptimizerOptions optimizer;
  bool apply_deriv_weights = true;
  bool zero_component_stats = true;
  float batchnorm_stats_scale = 0.8F;
  int print_interval = 100;
  int srand = 0;
  std::string max_memory;
  float backstitch_scale = 0;
  int backstitch_interval = 1;
};

class ChainTrainer {
 public:
  ChainTrainer(Device& device, Network network, const Fst& den, const ChainTrainerOptions& options);

  // A minibatch whose objective or update is not finite is skipped with a warning, and gives false; several
  // in a row are an error.
  bool Train(const std::string& key, const ChainExample& minibatch);
  // Logs the totals.
  const Network& Finish();

  // Skipped ones included.
  int64_t examples_seen() const { return examples_trained_ + examples_skipped_; }
  const ChainScore& total_score() const { return total_; }

  // Fits the engine to the memory limit for this shape of minibatch, and logs a plan that raises the peak.
  const MemoryPlan& PlanFor(const ChainExample& minibatch);
  int64_t ModelBytes();
  int64_t CheckpointBytes();

  // Between minibatches: all that later ones depend on.
  void Save(Writer& out);
  void Restore(Reader& in);

  // The two halves of Train. Once a shape of minibatch has been seen, Step allocates nothing.
  Computation& Load(const ChainExample& minibatch);
  bool Step(Computation& computation);

 private:
  bool BackstitchIsDue() const;
  // In place of Step, with the minibatch loaded.
  bool Backstitch(const ChainExample& minibatch, Computation& computation);
  void Record(const ChainScore& score);

  ChainTrainerOptions options_;
  MemoryLimit memory_limit_;
  Engine engine_;
  ChainRunner runner_;
  Optimizer optimizer_;
  ChainScore total_, interval_;
  int minibatches_ = 0, skipped_in_a_row_ = 0;
  int examples_trained_ = 0, examples_skipped_ = 0;
  std::vector<std::pair<Request, MemoryPlan>> plans_;
  int64_t fixed_bytes_ = 0, peak_bytes_ = 0, most_activations_ = 0;
  bool replays_ = true;
};

}  // namespace jebena
