// Turns single examples into minibatches.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "chain/example.h"
#include "chain/minibatch_rules.h"

namespace jebena {

// Whether two examples have the same names, indexes, dimensions and supervision weights.
bool CanMerge(const ChainExample& a, const ChainExample& b);
// Example i becomes sequence i. Features come out uncompressed.
ChainExample MergeExamples(std::span<const ChainExample> examples);

struct MergeOptions {
  void Register(Options& options);

  std::string minibatch_size = "64";
  bool compress = false;
  bool keep_remainder = false;
};

// Holds examples until enough of one shape have come for the largest minibatch that the rules allow.
class ExampleMerger {
 public:
  using Sink = std::function<void(const std::string& key, ChainExample&& minibatch)>;

  ExampleMerger(const MergeOptions& options, Sink sink);

  void Add(ChainExample example);
  // Makes smaller minibatches of those that wait, as far as the options allow, and discards the rest.
  void Finish();

  int64_t num_examples() const { return num_examples_; }
  int64_t num_discarded() const { return num_discarded_; }
  int64_t num_minibatches() const { return num_minibatches_; }

 private:
  using Group = std::vector<ChainExample>;

  void Emit(Group& group, int count);

  MergeOptions options_;
  MinibatchRules rules_;
  Sink sink_;
  // None is empty.
  std::vector<Group> waiting_;
  int64_t num_examples_ = 0, num_discarded_ = 0, num_minibatches_ = 0;
};

}  // namespace jebena
