// The supervision of a whole utterance, from where another model found its phones.
#pragma once

#include <optional>
#include <vector>

#include "base/options.h"
#include "chain/supervision.h"
#include "hmm/transition_model.h"
#include "wfst/lattice.h"

namespace jebena {

struct SupervisionOptions {
  void Register(Options& options);
  void Check() const;

  int left_tolerance = 5, right_tolerance = 5;
  int frame_subsampling_factor = 1;
  float weight = 1;
  float lm_scale = 0;
  bool convert_to_pdfs = true;
};

// An acceptor of phones, and the frame at which each of its states stands.
struct TimedPhones {
  // From pairs of a phone and its length.
  static TimedPhones FromAlignment(const IntPairs& phones);
  // Each arc must be one phone, with that phone as its label.
  static TimedPhones FromLattice(CompactLattice lattice);

  Fst fst;
  std::vector<int> frames;
};

// The paths are those that spell one of the phone sequences, and use at each frame a phone that is, give or
// take the tolerances, somewhere in `phones` at that time. Nothing if there is no such path, as when the
// phones outnumber the subsampled frames.
std::optional<Supervision> MakeSupervision(TimedPhones phones, const ContextDependency& tree,
                                           const TransitionModel& model, const SupervisionOptions& options);

}  // namespace jebena
