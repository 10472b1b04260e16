// A tree that needs no statistics, for training without alignments.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hmm/context_dependency.h"
#include "hmm/topology.h"

namespace jebena {

struct BiphoneCounts {
  // From lines "left-phone phone count". Lines "phone count" are passed over.
  static BiphoneCounts FromFile(const std::string& name, int64_t least);
  bool IsRare(const std::vector<int>& left_set, const std::vector<int>& set) const;

  std::map<std::pair<int, int>, int64_t> pairs;
  int64_t least = 0;
};

// A pdf for each class of each set of phones, after each set and at the start of an utterance. Without sets,
// each phone is alone. Sets with a phone of `context_free` have the same pdfs everywhere; if there are any,
// the start counts as the first set, which is silence in a lang folder.
// With `counts`, the rare contexts of a set share pdfs.
ContextDependency BiphoneTree(const Topology& topology, std::vector<std::vector<int>> phone_sets,
                              const std::vector<int>& context_free, const BiphoneCounts& counts = {});

}  // namespace jebena
