// Carrying an alignment over to another tree, topology or frame rate.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "hmm/transition_model.h"

namespace jebena {

struct ConvertOptions {
  void Register(Options& options);

  int frame_subsampling_factor = 1;
  bool reorder = true;
  bool repeat_frames = false;
};

// A phone keeps its path through its HMM if it keeps its HMM and its length. Otherwise it gets a random path
// of the new length. Nothing if a phone is unfinished, or if the phones do not fit into the frames.
std::optional<std::vector<int>> ConvertAlignment(const TransitionModel& old_model,
                                                 const TransitionModel& new_model,
                                                 const ContextDependency& new_tree,
                                                 std::span<const int> alignment,
                                                 const ConvertOptions& options, Random random);

}  // namespace jebena
