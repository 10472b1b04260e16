// The losses of letter-based recognisers. Each is a difference of logs of sums over label paths.
//
//   CTC   -log sum over the paths that spell the target, of prod softmax(scores). The blank is the last
//   label. ASG   log sum over all paths - log sum over those that spell the target, of exp(scores +
//   transitions)
#pragma once

#include <span>
#include <vector>

#include "compute/device.h"
#include "nnet/row_layout.h"

namespace jebena {

using Labels = std::vector<int>;

struct LabelledBatch {
  ConstMatrixView scores;  // The network's raw output, on the device.
  const RowLayout& layout;
  // By sequence. A target must fit its frames: see CtcFramesNeeded.
  std::span<const Labels> targets;
  std::span<const float> weights;
};

// Both return each sequence's loss, unweighted. Unless it is empty, `gradient` is set to the derivative of
// the weighted sum of the losses.
std::vector<double> CtcLoss(Device& device, const LabelledBatch& batch, MatrixView gradient);
// transitions(i, j), on the host, scores label i after label j. Their derivative is added to
// `transition_gradient`, unless `gradient` is empty. A target has a label or more, none twice in a row, and
// no more labels than frames.
std::vector<double> AsgLoss(Device& device, const LabelledBatch& batch, ConstMatrixView transitions,
                            MatrixView gradient, MatrixView transition_gradient);
// For ASG's first updates, on an even segmentation: the only path that counts as the target's gives each of
// its labels an equal share of the frames.
std::vector<double> EvenSegmentationLoss(Device& device, const LabelledBatch& batch,
                                         ConstMatrixView transitions, MatrixView gradient,
                                         MatrixView transition_gradient);

// A frame for each label, and a blank between equal neighbours.
int CtcFramesNeeded(std::span<const int> target);

// The labels of the best path through one sequence's host scores, with repeats merged and blanks dropped.
Labels CtcBestPath(ConstMatrixView scores);
Labels AsgBestPath(ConstMatrixView scores, ConstMatrixView transitions);

}  // namespace jebena
