// Numerators that say which phones were spoken but not when: acceptors of pdf + 1 with self-loops.
#pragma once

#include <vector>

#include "base/random.h"
#include "chain/supervision.h"
#include "hmm/transition_model.h"
#include "matrix/matrix.h"

namespace jebena {

// Element [t][s] says whether a path of exactly `frames` arcs can be in state s after t of them.
std::vector<std::vector<char>> StatesOnPaths(const Fst& graph, int frames);

// "Unconstrained": frees the boundaries inside a chunk whose labels are transition ids in the reordered form.
// One of its old paths stays as the alignment.
Supervision Unconstrain(const Supervision& chunk, const TransitionModel& model, Random random);

// "End to end": the supervision of a whole utterance, from its graph by compile-train-graphs.
Supervision SupervisionOfGraph(Fst graph, const TransitionModel& model, int frames);

// Only examples of one length can share a minibatch, so whole utterances are brought to a few lengths. These
// are multiples of `subsampling`, each longer than the last by the share `step`; the result is the nearest.
int NearestLadderLength(int frames, double step, int subsampling);
// Changes the tempo, by dropping or repeating frames at even intervals.
Matrix Stretched(const Matrix& features, int frames);

}  // namespace jebena
