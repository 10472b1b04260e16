// Each criterion is stated as acceptors over the labels; the device sums over their paths.
#include "criteria/labels.h"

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

// A loss that is a signed sum of terms. A term has one acceptor for all sequences, or one each.
class PathCriterion : public Criterion {
 public:
  explicit PathCriterion(Device& device) : device_(device) {}

  void Load(Targets targets) override { targets_ = std::get<LabelTargets>(std::move(targets)); }

  Score Finish() override {
    losses_.assign(rows_.size(), 0);
    for (const Term& term : terms_) {
      for (size_t n = 0; n < rows_.size(); ++n) losses_[n] += term.sign * term.sums[n].log_sum;
    }
    Score score;
    for (size_t n = 0; n < rows_.size(); ++n)
      score += {.log_probability = -targets_.weights[n] * losses_[n],
                .frames = static_cast<double>(rows_[n].size())};
    return score;
  }
  std::span<const double> losses() const override { return losses_; }

  std::vector<Labels> Align(const RowLayout& layout, ConstMatrixView host) const override {
    std::vector<Labels> paths;
    for (const std::vector<int>& rows : layout.RowsBySequence()) {
      Matrix scores(static_cast<int>(rows.size()), host.cols());
      for (int t = 0; t < scores.rows(); ++t) std::ranges::copy(host.Row(rows[t]), scores.RowData(t));
      const Acceptor acceptor = TargetPaths(targets_.labels[paths.size()], scores.rows(), host.cols());
      for (int& state : paths.emplace_back(BestStates(acceptor, scores)))
        state = acceptor.states[state].label;
    }
    return paths;
  }

 protected:
  struct Term {
    float sign;
    std::vector<Acceptor> acceptors;
    std::vector<PathSum> sums = {};
  };

  virtual Acceptor TargetPaths(const Labels& target, int frames, int labels) const = 0;

  // Returns the acceptors of the targets.
  std::vector<Acceptor> Begin(const Output& output) {
    rows_ = output.layout->RowsBySequence();
    JEBENA_CHECK(targets_.labels.size() == rows_.size() && targets_.weights.size() == rows_.size());
    terms_.clear();
    std::vector<Acceptor> acceptors;
    for (size_t n = 0; n < rows_.size(); ++n)
      acceptors.push_back(
          TargetPaths(targets_.labels[n], static_cast<int>(rows_[n].size()), output.scores.cols()));
    return acceptors;
  }

  void AddTerm(float sign, std::vector<Acceptor> acceptors, ConstMatrixView scores, MatrixView gradient,
               bool count_arcs) {
    Term& term = terms_.emplace_back(Term{sign, std::move(acceptors)});
    for (size_t n = 0; n < rows_.size(); ++n)
      term.sums.push_back(
          {&term.acceptors[n % term.acceptors.size()], rows_[n], sign * targets_.weights[n], count_arcs});
    device_.SumPaths(term.sums, scores, gradient);
  }

  Device& device_;
  LabelTargets targets_;
  std::vector<Term> terms_;

 private:
  std::vector<std::vector<int>> rows_;
  std::vector<double> losses_;
};

class Ctc : public PathCriterion {
 public:
  using PathCriterion::PathCriterion;

  void Start(std::span<const Output> outputs) override {
    const ConstMatrixView scores = outputs[0].scores;
    const MatrixView gradient = outputs[0].gradient;
    const MatrixView logs = logs_.Reshape(device_, scores.rows(), scores.cols()),
                     log_gradient = log_gradient_.Reshape(device_, gradient.rows(), scores.cols());
    device_.Repeat([&] {
      device_.LogSoftmax(scores, logs);
      device_.Fill(0, log_gradient);
      AddTerm(-1, Begin(outputs[0]), logs, log_gradient, false);
      if (!gradient.empty()) device_.LogSoftmaxBackward(logs, log_gradient, gradient);
    });
  }

 private:
  Acceptor TargetPaths(const Labels& target, int, int labels) const override {
    return CtcAcceptor(target, labels - 1);
  }

  DeviceMatrix logs_, log_gradient_;
};

class CrossEntropy final : public Ctc {
 public:
  using Ctc::Ctc;

  // The scores of a large vocabulary would take longer to fetch than to make.
  void Start(std::span<const Output> outputs) override {
    Ctc::Start(outputs);
    const ConstMatrixView scores = outputs[0].scores;
    guesses_ = Matrix(scores.rows(), 1);
    device_.FindLargest(scores, best_.Reshape(device_, scores.rows(), 1));
    device_.Download(best_.view(), guesses_);
  }
  std::span<const float> guesses() const override { return guesses_.values(); }

 private:
  Acceptor TargetPaths(const Labels& target, int, int) const override { return Spelling(target, false); }

  DeviceMatrix best_;
  Matrix guesses_;
};

class Asg final : public PathCriterion {
 public:
  Asg(Device& device, MatrixView transitions)
      : PathCriterion(device), transitions_(transitions), gradient_(transitions.rows(), transitions.cols()) {}

  OwnParameters own_parameters() override {
    return {{transitions_.data(), gradient_.values().size()}, gradient_.values()};
  }

  void Start(std::span<const Output> outputs) override {
    const ConstMatrixView scores = outputs[0].scores;
    const MatrixView gradient = outputs[0].gradient;
    JEBENA_CHECK(transitions_.rows() == scores.cols() && transitions_.cols() == scores.cols());
    std::vector<Acceptor> spellings = Begin(outputs[0]);
    device_.Repeat([&] {
      if (!gradient.empty()) device_.Fill(0, gradient);
      AddTerm(1, {AllPaths(transitions_)}, scores, gradient, !gradient.empty());
      AddTerm(-1, std::move(spellings), scores, gradient, !gradient.empty());
    });
  }

  Score Finish() override {
    for (const Term& term : terms_) {
      for (const PathSum& sum : term.sums) {
        const auto& [states, arcs] = *sum.acceptor;
        for (size_t i = 0; i < sum.arc_counts.size(); ++i)
          gradient_(states[arcs[i].to].label, states[arcs[i].from].label) +=
              static_cast<float>(sum.scale * sum.arc_counts[i]);
      }
    }
    return PathCriterion::Finish();
  }

 private:
  Acceptor TargetPaths(const Labels& target, int frames, int) const override {
    Labels stretched(targets_.evenly ? frames : 0);
    for (size_t t = 0; t < stretched.size(); ++t) stretched[t] = target[t * target.size() / stretched.size()];
    Acceptor acceptor = Spelling(targets_.evenly ? stretched : target, !targets_.evenly);
    WeighArcs(transitions_, acceptor);
    return acceptor;
  }

  MatrixView transitions_;
  Matrix gradient_;
};

}  // namespace

std::unique_ptr<Criterion> MakeCtc(Device& device) { return std::make_unique<Ctc>(device); }
std::unique_ptr<Criterion> MakeCrossEntropy(Device& device) { return std::make_unique<CrossEntropy>(device); }

std::unique_ptr<Criterion> MakeAsg(Device& device, MatrixView transitions) {
  return std::make_unique<Asg>(device, transitions);
}

int CtcFramesNeeded(std::span<const int> target) {
  int frames = static_cast<int>(target.size());
  for (size_t i = 1; i < target.size(); ++i) frames += target[i] == target[i - 1] ? 1 : 0;
  return frames;
}

}  // namespace jebena
