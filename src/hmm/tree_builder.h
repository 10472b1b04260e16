// Growing a phonetic decision tree (Young, Odell and Woodland, 1994).
//
// Each leaf stands for one Gaussian. The split that gains the most log-likelihood is made, again and again;
// then leaves of one root that turned out alike are merged.
#pragma once

#include <vector>

#include "hmm/questions.h"
#include "hmm/tree_roots.h"

namespace jebena {

struct TreeOptions {
  void Register(Options& options);

  ContextOptions context;
  int max_leaves = 0;
  double min_gain = 300;
  double max_merge_loss = -1;
  bool round_num_leaves = true;
};

ContextDependency BuildTree(const TreeStats& stats, const std::vector<TreeRoot>& roots,
                            const Questions& questions, const Topology& topology, const TreeOptions& options);

}  // namespace jebena
