// A lattice seen frame by frame: the posteriors of its transition ids, and new acoustic costs for them.
// These functions sort the lattice, and throw if two of its paths differ in length.
#pragma once

#include "hmm/frame_scorer.h"
#include "hmm/transition_model.h"
#include "wfst/lattice.h"

namespace jebena {

struct LatticePosterior {
  // Each id once per frame, in order.
  Posterior transitions;
  // Of all paths together; minus infinity if there is none.
  double log_likelihood = 0;
};

// The forward-backward algorithm, on the costs as they are.
LatticePosterior FramePosteriors(CompactLattice lattice);

// Calls `use` for each arc of a sorted lattice, with its first frame and its posterior.
void ForEachArcPosterior(CompactLattice lattice,
                         FunctionRef<void(const CompactLattice::Arc&, int frame, double posterior)> use);

// Each acoustic cost becomes `old_scale` times itself, less the log-likelihoods of its frames. Returns false
// if the scorer has another number of frames than the lattice.
bool RescoreFrames(const TransitionModel& model, FrameScorer& scorer, float old_scale,
                   CompactLattice& lattice);

}  // namespace jebena
