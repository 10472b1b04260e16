// Each criterion is stated as acceptors over the labels; the device sums over their paths.
#include "criteria/criteria.h"

#include "compute/sequence_ops.h"

namespace jebena {
namespace {

// Blank, label, blank, ..., blank. A path may stay, step on, or skip a blank between different labels.
Acceptor CtcAcceptor(const Labels& target, int blank) {
  Acceptor acceptor;
  for (int s = 0, last = 2 * static_cast<int>(target.size()); s <= last; ++s) {
    const int label = s % 2 == 0 ? blank : target[s / 2];
    acceptor.states.push_back(
        {label, s < 2 ? 0 : Acceptor::kImpossible, s > last - 2 ? 0 : Acceptor::kImpossible});
    acceptor.arcs.push_back({s, s});
    if (s >= 1) acceptor.arcs.push_back({s - 1, s});
    if (s >= 2 && label != acceptor.states[s - 2].label) acceptor.arcs.push_back({s - 2, s});
  }
  return acceptor;
}

// The labels in order, each for one frame or, if paths may stay, for more.
Acceptor Spelling(const Labels& target, bool may_stay) {
  Acceptor acceptor;
  for (int s = 0; s < std::ssize(target); ++s) {
    acceptor.states.push_back({target[s]});
    if (may_stay) acceptor.arcs.push_back({s, s});
    if (s >= 1) acceptor.arcs.push_back({s - 1, s});
  }
  JEBENA_CHECK(!target.empty());
  acceptor.states.front().start = acceptor.states.back().final = 0;
  return acceptor;
}

Acceptor AllPaths(int labels) {
  Acceptor acceptor;
  for (int to = 0; to < labels; ++to) {
    acceptor.states.push_back({to, 0, 0});
    for (int from = 0; from < labels; ++from) acceptor.arcs.push_back({from, to});
  }
  return acceptor;
}

template <class T>
T& TransitionOf(View<T> transitions, const Acceptor& acceptor, const Acceptor::Arc& arc) {
  return transitions(acceptor.states[arc.to].label, acceptor.states[arc.from].label);
}

// For each sequence, `sign` times its log sum is added to its loss.
class PathTerms {
 public:
  PathTerms(Device& device, const LabelledBatch& batch) : device_(device), batch_(batch) {
    JEBENA_CHECK(batch.targets.size() == rows.size() && batch.weights.size() == rows.size());
  }

  // One acceptor for all sequences, or one each.
  void Add(float sign, std::span<const Acceptor> acceptors, ConstMatrixView scores, MatrixView gradient,
           bool count_arcs) {
    signs_.push_back(sign);
    std::vector<PathSum>& sums = terms_.emplace_back();
    for (size_t n = 0; n < rows.size(); ++n)
      sums.push_back({&acceptors[n % acceptors.size()], rows[n], sign * batch_.weights[n], count_arcs});
    device_.sequence_ops().SumPaths(sums, scores, gradient);
  }

  // The one wait for the device.
  std::vector<double> Losses() {
    device_.Synchronize();
    std::vector<double> losses(rows.size());
    for (size_t i = 0; i < terms_.size(); ++i) {
      for (size_t n = 0; n < rows.size(); ++n) losses[n] += signs_[i] * terms_[i][n].log_sum;
    }
    return losses;
  }

  // After Losses.
  void AddArcCounts(MatrixView transition_gradient) const {
    for (const std::vector<PathSum>& sums : terms_) {
      for (const PathSum& sum : sums) {
        for (size_t i = 0; i < sum.arc_counts.size(); ++i) {
          TransitionOf(transition_gradient, *sum.acceptor, sum.acceptor->arcs[i]) +=
              static_cast<float>(sum.scale * sum.arc_counts[i]);
        }
      }
    }
  }

 private:
  Device& device_;
  const LabelledBatch& batch_;
  std::vector<float> signs_;
  std::vector<std::vector<PathSum>> terms_;

 public:
  const std::vector<std::vector<int>> rows = batch_.layout.RowsBySequence();
};

std::vector<double> SegmentationLoss(Device& device, const LabelledBatch& batch, ConstMatrixView transitions,
                                     MatrixView gradient, MatrixView transition_gradient, bool even) {
  JEBENA_CHECK(transitions.rows() == batch.scores.cols() && transitions.cols() == batch.scores.cols());
  PathTerms terms(device, batch);
  std::vector<Acceptor> all = {AllPaths(transitions.rows())}, spellings;
  for (size_t n = 0; n < batch.targets.size(); ++n) {
    const Labels& target = batch.targets[n];
    Labels stretched(even ? terms.rows[n].size() : 0);
    for (size_t t = 0; t < stretched.size(); ++t) stretched[t] = target[t * target.size() / stretched.size()];
    spellings.push_back(Spelling(even ? stretched : target, !even));
  }
  if (!gradient.empty()) device.Fill(0, gradient);
  for (const float sign : {1.0F, -1.0F}) {
    std::vector<Acceptor>& acceptors = sign > 0 ? all : spellings;
    for (Acceptor& acceptor : acceptors) {
      for (Acceptor::Arc& arc : acceptor.arcs) arc.log_weight = TransitionOf(transitions, acceptor, arc);
    }
    terms.Add(sign, acceptors, batch.scores, gradient, !gradient.empty());
  }
  std::vector<double> losses = terms.Losses();
  terms.AddArcCounts(transition_gradient);
  return losses;
}

}  // namespace

std::vector<double> CtcLoss(Device& device, const LabelledBatch& batch, MatrixView gradient) {
  const int rows = batch.scores.rows(), labels = batch.scores.cols();
  std::vector<Acceptor> acceptors;
  for (const Labels& target : batch.targets) acceptors.push_back(CtcAcceptor(target, labels - 1));
  const DeviceMatrix logs(device, rows, labels), log_gradient(device, gradient.rows(), labels);
  device.LogSoftmax(batch.scores, logs.view());
  PathTerms terms(device, batch);
  terms.Add(-1, acceptors, logs.view(), log_gradient.view(), false);
  if (!gradient.empty()) device.LogSoftmaxBackward(logs.view(), log_gradient.view(), gradient);
  return terms.Losses();
}

std::vector<double> AsgLoss(Device& device, const LabelledBatch& batch, ConstMatrixView transitions,
                            MatrixView gradient, MatrixView transition_gradient) {
  return SegmentationLoss(device, batch, transitions, gradient, transition_gradient, /*even=*/false);
}

std::vector<double> EvenSegmentationLoss(Device& device, const LabelledBatch& batch,
                                         ConstMatrixView transitions, MatrixView gradient,
                                         MatrixView transition_gradient) {
  return SegmentationLoss(device, batch, transitions, gradient, transition_gradient, /*even=*/true);
}

int CtcFramesNeeded(std::span<const int> target) {
  int frames = static_cast<int>(target.size());
  for (size_t i = 1; i < target.size(); ++i) frames += target[i] == target[i - 1] ? 1 : 0;
  return frames;
}

}  // namespace jebena
