// Changes to whole networks: arithmetic, rates, modes and the options of the copying programs.
#pragma once

#include <string>

#include "base/options.h"
#include "model/network.h"

namespace jebena {

// Throws unless the two differ in numbers alone.
void CheckSameStructure(const Network& a, const Network& b);

// These act on the parameters that are not frozen, and on the counts behind statistics.
void ScaleNetwork(float scale, Network& network);
// An empty sum becomes `scale` times `other`.
void AddNetwork(float scale, Network other, Network& sum);

// Reads one file at a time. The weights are scaled to sum to one; none means equal weights.
Network AverageNetworks(const std::vector<std::string>& files, std::vector<float> weights);

void ScaleBatchNormCounts(float scale, Network& network);
// Forgets what ReLUs and batch norms have seen, but for batch norms in test mode.
void ResetStatistics(Network& network);

struct EditOptions {
  void Register(Options& options);
  void Apply(Network& network) const;

  std::string nnet_config, edits, edits_config;
  float learning_rate = -1;
  float scale = 1;
  bool prepare_for_test = false;
  bool batchnorm_test_mode = false;
};

}  // namespace jebena
