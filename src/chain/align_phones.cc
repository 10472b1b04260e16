#include "chain/align_phones.h"

#include "hmm/phone_end.h"
#include "wfst/recut.h"

namespace jebena {

PhoneAlignedLattice AlignPhones(CompactLattice lattice, const TransitionModel& model, bool reordered,
                                bool label_with_phones) {
  if (label_with_phones) {
    for (CompactLattice::State& state : lattice.states) {
      for (CompactLattice::Arc& arc : state.arcs) arc.label = kEpsilon;
    }
  }
  PhoneAlignedLattice result;
  result.lattice = Recut(std::move(lattice), [&](const Unplaced& rest) -> std::optional<Cut> {
    size_t frames = FirstPhoneLength(model, rest.transitions, reordered, rest.at_end);
    if (frames == 0) {
      if (!rest.at_end) return std::nullopt;
      frames = rest.transitions.size();
      result.complete &= frames == 0;
    }
    if (!rest.words.empty()) return Cut{rest.words[0], frames, true};
    return Cut{label_with_phones ? model.Phone(rest.transitions[0]) : kEpsilon, frames, false};
  });
  return result;
}

}  // namespace jebena
