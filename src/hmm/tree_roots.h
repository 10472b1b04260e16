// Where a tree starts: sets of phones that may share pdfs with each other but with no other phone.
#pragma once

#include <string>
#include <vector>

#include "hmm/context_dependency.h"
#include "hmm/topology.h"

namespace jebena {

struct TreeRoot {
  std::vector<int> phones;  // Sorted.
  bool shared = false;      // One leaf for all pdf classes, instead of one for each.
  bool split = false;       // Whether its leaves may be split.
};

// Lines such as "shared split 6 7 8 9", as in lang/phones/roots.int.
std::vector<TreeRoot> ReadTreeRoots(const std::string& name);

// The tree before any split, with its leaves numbered in the order of the roots. Throws unless each phone of
// the topology is in exactly one root.
TreeNode UnsplitTree(const std::vector<TreeRoot>& roots, const Topology& topology, int central_position);

// No context, and a pdf for each class of each set. Without sets, each phone is alone.
ContextDependency MonophoneTree(const Topology& topology,
                                const std::vector<std::vector<int>>& phone_sets = {});

}  // namespace jebena
