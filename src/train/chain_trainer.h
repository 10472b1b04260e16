// One job of chain training: SGD over a stream of minibatches.
#pragma once

#include "chain/network_runner.h"
#include "nnet/optimizer.h"

namespace jebena {

struct ChainTrainerOptions {
  void Register(Options& options);

  ChainOptions chain;
  OptimizerOptions optimizer;
  bool apply_deriv_weights = true;
  bool zero_component_stats = true;
  float batchnorm_stats_scale = 0.8F;
  int print_interval = 100;
  int srand = 0;
};

class ChainTrainer {
 public:
  ChainTrainer(Device& device, Network network, const Fst& den, const ChainTrainerOptions& options);

  // A minibatch whose objective or update is not finite is skipped with a warning; several in a row are an
  // error.
  void Train(const std::string& key, const ChainExample& minibatch);
  // Logs the totals.
  const Network& Finish();

  // The two halves of Train. Once a shape of minibatch has been seen, Step allocates nothing.
  Computation& Load(const ChainExample& minibatch);
  bool Step(Computation& computation);

 private:
  ChainTrainerOptions options_;
  Engine engine_;
  ChainRunner runner_;
  Optimizer optimizer_;
  ChainScore total_, interval_;
  int minibatches_ = 0, skipped_ = 0, skipped_in_a_row_ = 0;
};

}  // namespace jebena
