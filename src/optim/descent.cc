// With g the gradient, after clipping:
//
//   sgd     g += decay w;   m = momentum m + g;                      w -= rate m
//   adam    g += decay w;   m and v are running means of g and g^2;  w -= rate m' / (sqrt(v') + epsilon)
//   adamw   w -= rate decay w, and then as adam with no decay
//   nadam   as adam, with m' = (1 - mu(t)) g / (1 - P(t)) + mu(t + 1) m / (1 - P(t + 1))
//
// where m' = m / (1 - beta1^t) and v' = v / (1 - beta2^t) at step t. Nadam (Dozat, 2016) has
// mu(t) = beta1 (1 - 0.96^(0.004 t) / 2) and P(t) = mu(1) ... mu(t).
//
// A parameter's l2 adds 2 l2 w to g, and its max-change bounds the length of its step.
#include "optim/kinds.h"

namespace jebena {
namespace {

int Moments(const OptimizerOptions& options) {
  return options.name != "sgd" ? 2 : options.momentum != 0 ? 1 : 0;
}

void LookAhead(double beta1, int step, float rate, Descent& rule) {
  const auto mu = [&](int t) { return beta1 * (1 - std::pow(0.96, 0.004 * t) / 2); };
  double product = 1;
  for (int t = 1; t <= step && 1 - product < 1; ++t) product *= mu(t);
  const double of_gradient = (1 - mu(step)) / (1 - product),
               of_mean = mu(step + 1) / (1 - product * mu(step + 1));
  rule.rate = static_cast<float>(rate * of_mean);
  rule.ahead = static_cast<float>(of_gradient / of_mean);
}

Descent RuleAt(const OptimizerOptions& options, int step, float rate, float scale) {
  Descent rule{.scale = scale, .decay = options.weight_decay, .rate = rate, .first_keep = options.momentum};
  if (options.name == "sgd") return rule;
  if (options.name == "adamw") rule.shrink = 1 - rate * std::exchange(rule.decay, 0);
  rule.first_keep = options.beta1;
  rule.first_take = 1 - options.beta1;
  rule.second_keep = options.beta2;
  rule.rate = static_cast<float>(rate / (1 - std::pow(double{options.beta1}, step)));
  rule.second_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(double{options.beta2}, step)));
  rule.epsilon = options.epsilon;
  if (options.name == "nadam") LookAhead(options.beta1, step, rate, rule);
  return rule;
}

class GradientDescent final : public Optimizer {
 public:
  GradientDescent(Engine& engine, OptimizerOptions options)
      : Optimizer(engine), options_(std::move(options)), states_(count()) {
    for (int i = 0; i < count(); ++i) {
      if (parameter(i).frozen()) continue;
      for (int k = 0; k < Moments(options_); ++k) states_[i].moments[k] = ZerosLike(i);
      if (parameter(i).rules.max_change > 0) states_[i].before = ZerosLike(i);
    }
  }

  bool Step(const Update& update) override {
    JEBENA_CHECK(update.stretch == 1);
    ++steps_;
    device_.Repeat([&] {
      for (int i = 0; i < count(); ++i) {
        if (!gradients_[i].empty()) Descend(i, update);
      }
    });
    device_.Synchronize();
    device_.Repeat([&] {
      for (int i = 0; i < count(); ++i) LimitChange(i);
      for (int i = 0; i < count() && steps_ % kConstraintPeriod == 0; ++i) Constrain(i);
    });
    Discard();
    return true;
  }

  void Save(Writer& out) override {
    MarkFrozen(out);
    out.Token("<Descent>").Int(Moments(options_)).Int(steps_);
    for (int i = 0; i < count(); ++i) {
      for (int k = 0; k < Moments(options_) && !parameter(i).frozen(); ++k)
        SaveMatrix(states_[i].moments[k].view(), out);
    }
  }

  void Restore(Reader& in) override {
    const std::vector<int> saved = SavedParameters(in);
    in.Expect("<Descent>");
    if (const int moments = in.Int(); moments != Moments(options_)) {
      constexpr const char* kKinds[] = {"SGD without momentum", "SGD with momentum", "Adam"};
      Fail("the saved state is that of {}, and cannot go on with this optimiser",
           kKinds[std::clamp(moments, 0, 2)]);
    }
    steps_ = in.Count();
    for (const int i : saved) {
      for (int k = 0; k < Moments(options_); ++k) RestoreMatrix(in, states_[i].moments[k].view());
    }
    Discard();
  }

 private:
  struct State {
    DeviceMatrix moments[2];
    DeviceMatrix before;  // The parameter, if it has a max-change.
    double squares = 0;
  };

  // Under a max-change, the gradient's memory takes the change. Only such a network then waits for the
  // device.
  void Descend(int i, const Update& update) {
    State& state = states_[i];
    const MatrixView values = engine_.Parameters(i), before = state.before.view();
    Descent rule = RuleAt(options_, steps_, RateOf(i, update), update.scale);
    rule.decay += 2 * parameter(i).rules.l2 * update.decay_weight * options_.l2_regularize_factor;
    if (!before.empty()) device_.Add(1, values, 0, before);
    device_.Descend(rule, gradients_[i], state.moments[0].view(), state.moments[1].view(), values);
    if (before.empty()) return;
    device_.Add(1, values, 0, gradients_[i]);
    device_.Add(-1, before, 1, gradients_[i]);
    device_.SumSquares(gradients_[i], &state.squares);
  }

  // A GPU does it with a share of 1 too, which keeps its graph the same.
  void LimitChange(int i) {
    if (gradients_[i].empty() || states_[i].before.view().empty()) return;
    const float share =
        std::min(static_cast<float>(parameter(i).rules.max_change / std::sqrt(states_[i].squares)), 1.0F);
    if (share < 1 || device_.own_memory())
      device_.Add(1 - share, states_[i].before.view(), share, engine_.Parameters(i));
  }

  OptimizerOptions options_;
  std::vector<State> states_;
  int steps_ = 0;
};

}  // namespace

std::unique_ptr<Optimizer> MakeDescent(Engine& engine, const OptimizerOptions& options) {
  return std::make_unique<GradientDescent>(engine, options);
}

Optimizer::Bytes DescentBytes(const Parameter& parameter, const OptimizerOptions& options) {
  const auto bytes = static_cast<int64_t>(parameter.values.values().size_bytes());
  return {
      bytes * (Moments(options) + (parameter.rules.max_change > 0) + 2 * (parameter.rules.orthonormal != 0)),
      bytes * Moments(options)};
}

}  // namespace jebena
