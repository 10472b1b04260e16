// Feeds a Trainer the minibatches of a chain job, and keeps the accounts that Kaldi logs.
#pragma once

#include "train/chain/chain_plan.h"
#include "train/chain/examples.h"
#include "train/trainer.h"

namespace jebena {

struct ChainJobOptions {
  void Register(Options& options);
  // The options that can change the model.
  void WriteWhatMatters(Writer& out) const;

  ChainOptions chain;
  bool is_chain2 = false;
  OptimizerOptions optimizer = {.name = "natural-gradient", .precondition_all = false};
  bool apply_deriv_weights = true;
  bool zero_component_stats = true;
  float batchnorm_stats_scale = 0.8F;
  int print_interval = 100;
  int srand = 0;
  std::string max_memory;
  float backstitch_scale = 0;
  int backstitch_interval = 1;
};

// A minibatch, with all that the host can do for it beforehand.
struct ChainBatch {
  std::string key;
  ChainExample example;
  Request request = {};
  std::shared_ptr<const Trellis> trellis = {};
  std::vector<Matrix> inputs = {};
};

class ExampleFeeder {
 public:
  ExampleFeeder(Device& device, Network network, const Fst& den, const ChainJobOptions& options);

  // One other thread may call this while a step goes on.
  ChainBatch Prepare(std::string key, ChainExample minibatch);
  // A minibatch whose objective or update is not finite is skipped with a warning, and gives false; several
  // in a row are an error.
  bool Train(const ChainBatch& batch);
  // Logs the totals.
  Network& Finish();

  // Skipped ones included.
  int64_t examples_seen() const { return examples_trained_ + examples_skipped_; }
  const Score& total_score() const { return total_; }

  // Fits the engine to the memory limit for this shape of minibatch, and logs a plan that raises the peak.
  const ChainPlan& PlanFor(const Request& request);
  int64_t ModelBytes() const { return model_bytes_; }
  int64_t CheckpointBytes();

  // Between minibatches: all that later ones depend on.
  void Save(Writer& out);
  void Restore(Reader& in);

  // The two halves of Train. Once a shape of minibatch has been seen, Step allocates nothing.
  Computation& Load(const ChainBatch& batch);
  bool Step(const ChainBatch& batch, Computation& computation);

 private:
  void StartTrainer(Device& device, Network network);
  bool BackstitchIsDue() const;

  ChainJobOptions options_;
  MemoryLimit memory_limit_;
  Lfmmi criterion_;
  std::optional<Trainer> trainer_;
  Score total_, interval_;
  int minibatches_ = 0;
  int examples_trained_ = 0, examples_skipped_ = 0;
  std::vector<ChainPlan> plans_;
  Reach reach_;
  std::vector<Plan> layouts_;  // Prepare's own.
  int64_t model_bytes_, fixed_bytes_ = 0, peak_bytes_ = 0, most_activations_ = 0;
  bool replays_ = true;
};

}  // namespace jebena
