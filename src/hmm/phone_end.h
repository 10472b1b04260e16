// Finding where a phone ends while its frames are still arriving.
#pragma once

#include <span>

#include "base/error.h"
#include "hmm/transition_model.h"

namespace jebena {

// The number of frames of the first phone, or 0 if its end is not in sight. `reordered` says that self-loops
// follow the transition out of their state, and `at_end` that no frames follow these.
inline size_t FirstPhoneLength(const TransitionModel& model, std::span<const int> ids, bool reordered,
                               bool at_end) {
  bool ending = false;
  for (size_t t = 0; t < ids.size(); ++t) {
    model.CheckId(ids[t]);
    if (ending && !model.IsSelfLoop(ids[t])) return t;
    if (model.Phone(ids[t]) != model.Phone(ids[0]))
      Fail("the phone changes before its HMM ends: the model or --reorder does not match the lattice");
    ending |= model.IsFinal(ids[t]);
    if (ending && !reordered) return t + 1;
  }
  return ending && at_end ? ids.size() : 0;
}

}  // namespace jebena
