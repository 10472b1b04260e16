// A tree that needs no statistics, for training without alignments.
#pragma once

#include <vector>

#include "hmm/context_dependency.h"
#include "hmm/topology.h"

namespace jebena {

// A pdf for each class of each set of phones, after each set and at the start of an utterance. Without sets,
// each phone is alone. Sets with a phone of `context_free` have the same pdfs everywhere; if there are any,
// the start counts as the first set, which is silence in a lang folder.
ContextDependency FullBiphoneTree(const Topology& topology, std::vector<std::vector<int>> phone_sets,
                                  const std::vector<int>& context_free);

}  // namespace jebena
