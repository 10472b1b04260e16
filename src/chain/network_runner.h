// A network and the chain objective, run on examples.
#pragma once

#include "chain/objective.h"
#include "nnet/engine.h"

namespace jebena {

std::vector<std::string> ChainOutputNames(bool with_xent);
Request RequestFor(const ChainExample& example, Mode mode, std::vector<std::string> outputs);

// Plans the named outputs at the example's frames, and uploads the rows of its inputs that the plan needs.
Computation& LoadExample(const ChainExample& example, Mode mode, std::vector<std::string> outputs,
                         Engine& engine);

class ChainRunner {
 public:
  ChainRunner(Engine& engine, const Fst& den, const ChainOptions& options);

  bool has_xent() const { return has_xent_; }
  const DenominatorGraph& denominator() const { return objective_.denominator(); }

  // Everything that allocates happens here.
  Computation& Load(const ChainExample& example, Mode mode, bool apply_deriv_weights = false);
  // The forward pass and the objective; in training, also the gradients of the outputs.
  ChainScore Evaluate(Computation& computation, Random random = {0, "dropout"});
  // The same without waiting: the score is ready once the device has synchronised.
  void Start(Computation& computation, Random random);
  ChainScore score() const { return objective_.score(); }

 private:
  Engine& engine_;
  ChainObjective objective_;
  bool has_xent_;
};

}  // namespace jebena
