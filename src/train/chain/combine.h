// The final model: the best running average of the last ones.
#pragma once

#include "model/network.h"
#include "train/chain/examples.h"

namespace jebena {

struct CombineOptions {
  void Register(Options& options);

  ChainOptions chain = {};
  bool is_chain2 = false;
  int max_objective_evaluations = 30;
  bool batchnorm_test_mode = false;
};

// Averages the first n files, for rising n, and returns the average that scores best on the examples, with
// batch-norm statistics measured on them.
Network CombineNetworks(Device& device, const std::vector<std::string>& files, const Fst& den,
                        const std::vector<ChainExample>& examples, const CombineOptions& options);
// The programs nnet3-chain-combine and nnet3-chain-combine2.
void RunCombination(Options& options, bool is_chain2);

}  // namespace jebena
