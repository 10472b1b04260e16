// The criteria that need only each sequence's labels. Each loss is a difference of logs of sums over paths:
//
//   CTC   -log sum over the paths that spell the target, of prod softmax(scores)
//         Cross-entropy is the same with one path.
//   ASG   log sum over all paths - log sum over those that spell the target, of exp(scores + transitions)
#pragma once

#include "criteria/criterion.h"

namespace jebena {

// The blank is the last label. A target must fit its frames: see CtcFramesNeeded.
std::unique_ptr<Criterion> MakeCtc(Device& device);
// A target has a label for each frame.
std::unique_ptr<Criterion> MakeCrossEntropy(Device& device);
// transitions(i, j), on the host, scores label i after label j; they are the criterion's own parameters. A
// target has a label or more, none twice in a row, and no more labels than frames.
std::unique_ptr<Criterion> MakeAsg(Device& device, MatrixView transitions);

// A frame for each label, and a blank between equal neighbours.
int CtcFramesNeeded(std::span<const int> target);

// Sets the weight of each arc to its labels' transition, if there are any.
void WeighArcs(ConstMatrixView transitions, Acceptor& acceptor);
// The state of each frame on the best path through one sequence's host scores; none if there is no path.
std::vector<int> BestStates(const Acceptor& acceptor, ConstMatrixView scores);
// The labels of the best of all paths, with repeats merged. Without transitions that is CTC's, and blanks are
// dropped.
Labels BestLabels(ConstMatrixView scores, ConstMatrixView transitions = {});
// ASG's, in which any label may follow any.
Acceptor AllPaths(ConstMatrixView transitions);

}  // namespace jebena
