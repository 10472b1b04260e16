// Forward-backward over small cyclic acceptors. With e(t, s) the score of state s's label at frame t,
//
//   alpha(t, s) = e(t, s) + log sum over arcs r -> s of exp(alpha(t - 1, r) + weight)
//   beta(t, s)  = log sum over arcs s -> r of exp(weight + e(t + 1, r) + beta(t + 1, r))
//
// Rescaled probabilities would be cheaper, but in a long utterance the states that matter in the end can be
// further below the best of their frame than a double reaches.
#include "device/cpu/cpu_device.h"

namespace jebena {
namespace {

// Arcs by the state at one of their ends, and the row that each was given.
struct FanOfArcs {
  FanOfArcs(const Acceptor& acceptor, int states, int Acceptor::Arc::*own, int Acceptor::Arc::*other) {
    std::vector<int> degrees(states);
    for (const Acceptor::Arc& arc : acceptor.arcs) rows.push_back(degrees[arc.*own]++);
    const int width = std::max(std::ranges::max(degrees), 1);
    fan = {BasicMatrix<int64_t>(width, states), DoubleMatrix(width, states)};
    std::ranges::fill(fan.log_weights.values(), Acceptor::kImpossible);
    for (size_t i = 0; i < rows.size(); ++i) {
      const Acceptor::Arc& arc = acceptor.arcs[i];
      fan.others(rows[i], arc.*own) = arc.*other;
      fan.log_weights(rows[i], arc.*own) = arc.log_weight;
    }
  }

  cpu::Fan fan;
  std::vector<int> rows;
};

class PathSummer {
 public:
  PathSummer(const cpu::Kernels& kernels, PathSum& sum, ConstMatrixView scores)
      : kernels_(kernels), sum_(sum), scores_(scores) {
    JEBENA_CHECK(states_ > 0 && frames_ > 0);
    for (const Acceptor::State& state : acceptor_.states)
      JEBENA_CHECK(state.label >= 0 && state.label < scores.cols());
  }

  void Forward() {
    const FanOfArcs incoming(acceptor_, padded_, &Acceptor::Arc::to, &Acceptor::Arc::from);
    std::ranges::copy(Weights(&Acceptor::State::start), alpha_.data());
    for (int t = 0; t < frames_; ++t) {
      if (t > 0) kernels_.log_sum_over_arcs(incoming.fan, alpha_.RowData(t - 1), alpha_.RowData(t));
      AddScores(t, alpha_.RowData(t));
    }
    std::vector<double> ends = Weights(&Acceptor::State::final);
    for (int s = 0; s < states_; ++s) ends[s] += alpha_(frames_ - 1, s);
    const double top = std::ranges::max(ends);
    double total = 0;
    for (const double end : ends) total += std::exp(end - top);
    sum_.log_sum = top < Acceptor::kImpossible / 2 ? -INFINITY : top + std::log(total);
  }

  // Here beta is less the log of the total, so that alpha + beta is a log posterior.
  void Backward(MatrixView gradient) {
    const FanOfArcs outgoing(acceptor_, padded_, &Acceptor::Arc::from, &Acceptor::Arc::to);
    DoubleMatrix counts(outgoing.fan.others.rows(), padded_);
    std::vector<double> beta = Weights(&Acceptor::State::final), spare(padded_), by_label(scores_.cols());
    for (double& value : beta) value -= sum_.log_sum;
    for (int t = frames_ - 1; t >= 0; --t) {
      kernels_.exp_of_sums(alpha_.RowData(t), beta.data(), spare.data(), padded_);
      std::ranges::fill(by_label, 0);
      for (int s = 0; s < states_; ++s) by_label[acceptor_.states[s].label] += spare[s];
      for (int c = 0; c < gradient.cols(); ++c)
        gradient(sum_.rows[t], c) += static_cast<float>(sum_.scale * by_label[c]);
      if (t == 0) break;
      AddScores(t, beta.data());
      if (sum_.count_arcs) kernels_.count_arcs(outgoing.fan, beta.data(), alpha_.RowData(t - 1), counts);
      kernels_.log_sum_over_arcs(outgoing.fan, beta.data(), spare.data());
      beta.swap(spare);
    }
    for (size_t i = 0; i < sum_.arc_counts.size(); ++i)
      sum_.arc_counts[i] = counts(outgoing.rows[i], acceptor_.arcs[i].from);
  }

 private:
  std::vector<double> Weights(float Acceptor::State::*kind) const {
    std::vector<double> weights(padded_, Acceptor::kImpossible);
    for (int s = 0; s < states_; ++s) weights[s] = acceptor_.states[s].*kind;
    return weights;
  }

  void AddScores(int frame, double* values) const {
    const float* row = scores_.RowData(sum_.rows[frame]);
    for (int s = 0; s < states_; ++s) values[s] += row[acceptor_.states[s].label];
  }

  const cpu::Kernels& kernels_;
  PathSum& sum_;
  ConstMatrixView scores_;
  const Acceptor& acceptor_ = *sum_.acceptor;
  int frames_ = static_cast<int>(sum_.rows.size()), states_ = static_cast<int>(acceptor_.states.size());
  int padded_ = (states_ + cpu::kStateAlignment - 1) / cpu::kStateAlignment * cpu::kStateAlignment;
  DoubleMatrix alpha_{frames_, padded_};
};

}  // namespace

void CpuDevice::SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) {
  Run(static_cast<int>(sums.size()), [&](int index, int) {
    PathSum& sum = sums[index];
    sum.arc_counts.assign(sum.count_arcs ? sum.acceptor->arcs.size() : 0, 0);
    PathSummer summer(kernels_, sum, scores);
    summer.Forward();
    if (!gradient.empty() && std::isfinite(sum.log_sum)) summer.Backward(gradient);
  });
}

}  // namespace jebena
