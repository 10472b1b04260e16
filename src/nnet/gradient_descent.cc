#include "nnet/gradient_descent.h"

#include <numeric>

#include "compute/sequence_ops.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

bool IsAdam(const DescentOptions& options) { return options.optimizer != "sgd"; }
int Moments(const DescentOptions& options) { return IsAdam(options) ? 2 : options.momentum != 0 ? 1 : 0; }

void Check(const DescentOptions& options) {
  const std::string& name = options.optimizer;
  if (name != "sgd" && name != "adam" && name != "adamw" && name != "nadam")
    Fail("--optimizer={} is none of sgd, adam, adamw and nadam", name);
  if (name == "nadam" && options.beta1 == 0) Fail("Nadam needs a --beta1 above 0; without one, use Adam");
  for (const float keep : {options.momentum, options.beta1, options.beta2}) {
    if (!(keep >= 0 && keep < 1)) Fail("--momentum, --beta1 and --beta2 must be at least 0, and below 1");
  }
  if (IsAdam(options) && options.momentum != 0) Fail("--momentum is for --optimizer=sgd; Adam's is --beta1");
  if (!(options.epsilon > 0)) Fail("--epsilon must be positive");
  if (!(options.weight_decay >= 0)) Fail("--weight-decay must not be negative");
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

Descent RuleAt(const DescentOptions& options, int step, float rate, float scale) {
  Descent rule{.scale = scale, .decay = options.weight_decay, .rate = rate, .first_keep = options.momentum};
  if (!IsAdam(options)) return rule;
  if (options.optimizer == "adamw") rule.shrink = 1 - rate * std::exchange(rule.decay, 0);
  rule.first_keep = options.beta1;
  rule.first_take = 1 - options.beta1;
  rule.second_keep = options.beta2;
  rule.rate = static_cast<float>(rate / (1 - std::pow(double{options.beta1}, step)));
  rule.second_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(double{options.beta2}, step)));
  rule.epsilon = options.epsilon;
  if (options.optimizer == "nadam") LookAhead(options.beta1, step, rate, rule);
  return rule;
}

}  // namespace

void DescentOptions::Register(Options& options) {
  options.Add("optimizer", &optimizer, "sgd, adam, adamw or nadam");
  options.Add("momentum", &momentum, "SGD's momentum");
  options.Add("beta1", &beta1, "How much of its mean gradient Adam keeps at each step");
  options.Add("beta2", &beta2, "How much of its mean squared gradient Adam keeps at each step");
  options.Add("epsilon", &epsilon, "Added to Adam's divisor");
  options.Add("weight-decay", &weight_decay, "Pulls the parameters towards zero");
}

GradientDescent::GradientDescent(Engine& engine, const DescentOptions& options)
    : engine_(engine),
      options_(options),
      layers_(engine.network().components.size()),
      squares_(layers_.size()) {
  Check(options);
  for (int i = 0; i < std::ssize(layers_); ++i) {
    if (!IsTrainable(engine.network().components[i].component)) continue;
    const auto zeros = [&] {
      return DeviceMatrix(engine.device(), engine.Parameters(i).rows(), engine.Parameters(i).cols());
    };
    layers_[i].gradient = zeros();
    if (Moments(options) > 0) layers_[i].first_moment = zeros();
    if (Moments(options) > 1) layers_[i].second_moment = zeros();
    const Affine* settings = SettingsOf(i);
    if (settings != nullptr && settings->max_change > 0) layers_[i].before = zeros();
    if (settings != nullptr && settings->orthonormal_constraint != 0 && settings->learning_rate_factor > 0) {
      layers_[i].constraint.emplace(engine.device(), engine.Parameters(i).Cols(0, settings->weight_cols()),
                                    settings->orthonormal_constraint, scratch_);
    }
  }
}

void GradientDescent::Accumulate(Computation& computation) {
  computation.Backward([&](int component, const BlockMatrix& input, ConstMatrixView output_gradient) {
    Layer& layer = layers_[component];
    const float beta = std::exchange(layer.has_gradient, true) ? 1 : 0;
    if (output_gradient.empty())
      return engine_.device().Add(1, input.blocks()[0].view, beta, layer.gradient.view());
    engine_.device().Gemm(1, output_gradient, kTransposed, input, kPlain, beta, layer.gradient.view());
  });
}

double GradientDescent::SquaredNorm() {
  for (size_t i = 0; i < layers_.size(); ++i) {
    squares_[i] = 0;
    if (layers_[i].has_gradient) engine_.device().SumSquares(layers_[i].gradient.view(), &squares_[i]);
  }
  engine_.device().Synchronize();
  return std::accumulate(squares_.begin(), squares_.end(), 0.0);
}

ConstMatrixView GradientDescent::Gradient(int component) const {
  return layers_[component].has_gradient ? layers_[component].gradient.view() : MatrixView();
}

const Affine* GradientDescent::SettingsOf(int component) const {
  return std::get_if<Affine>(&engine_.network().components[component].component);
}

void GradientDescent::Step(float rate, float scale) {
  constexpr int kConstraintPeriod = 4;
  Device& device = engine_.device();
  const Descent usual = RuleAt(options_, ++steps_, rate, scale);
  for (int i = 0; i < std::ssize(layers_); ++i) {
    const Layer& layer = layers_[i];
    if (!layer.has_gradient) continue;
    const Affine* settings = SettingsOf(i);
    const float factor = settings != nullptr ? settings->learning_rate_factor : 1;
    Descent rule = factor == 1 ? usual : RuleAt(options_, steps_, factor * rate, scale);
    if (settings != nullptr) rule.decay += 2 * settings->l2_regularize;
    if (!layer.before.view().empty()) device.Add(1, engine_.Parameters(i), 0, layer.before.view());
    device.sequence_ops().Descend(rule, layer.gradient.view(), layer.first_moment.view(),
                                  layer.second_moment.view(), engine_.Parameters(i));
  }
  LimitChanges();
  for (Layer& layer : layers_) {
    if (layer.constraint && steps_ % kConstraintPeriod == 0) layer.constraint->Step();
  }
  Discard();
}

// The gradient's memory takes the change. Only a network that has such layers waits for the device here.
void GradientDescent::LimitChanges() {
  Device& device = engine_.device();
  std::vector<int> limited;
  for (int i = 0; i < std::ssize(layers_); ++i) {
    const Layer& layer = layers_[i];
    if (!layer.has_gradient || layer.before.view().empty()) continue;
    device.Add(1, engine_.Parameters(i), 0, layer.gradient.view());
    device.Add(-1, layer.before.view(), 1, layer.gradient.view());
    device.SumSquares(layer.gradient.view(), &squares_[i]);
    limited.push_back(i);
  }
  if (!limited.empty()) device.Synchronize();
  for (const int i : limited) {
    const auto share = static_cast<float>(SettingsOf(i)->max_change / std::sqrt(squares_[i]));
    if (share < 1) device.Add(1 - share, layers_[i].before.view(), share, engine_.Parameters(i));
  }
}

void GradientDescent::Discard() {
  for (Layer& layer : layers_) layer.has_gradient = false;
}

void GradientDescent::Save(Writer& out) const {
  out.Token("<Descent>").Int(Moments(options_)).Int(steps_);
  for (const Layer& layer : layers_) {
    for (const ConstMatrixView moment : {layer.first_moment.view(), layer.second_moment.view()}) {
      if (moment.empty()) continue;
      Matrix host(moment.rows(), moment.cols());
      engine_.device().Download(moment, host);
      engine_.device().Synchronize();
      WriteMatrix(out, host);
    }
  }
}

void GradientDescent::Restore(Reader& in) {
  in.Expect("<Descent>");
  if (const int moments = in.Int(); moments != Moments(options_)) {
    Fail("the saved state is that of {}, and cannot go on with this optimiser", moments == 2 ? "Adam"
                                                                                : moments == 1
                                                                                    ? "SGD with momentum"
                                                                                    : "SGD without momentum");
  }
  steps_ = in.Count();
  for (const Layer& layer : layers_) {
    for (const MatrixView moment : {layer.first_moment.view(), layer.second_moment.view()}) {
      if (moment.empty()) continue;
      const Matrix host = ReadMatrix(in);
      if (host.rows() != moment.rows() || host.cols() != moment.cols())
        Fail("the optimiser's saved state is that of another network");
      engine_.device().Upload(host, moment);
    }
  }
  Discard();
}

int64_t GradientDescent::StateBytes(const Network& network, const DescentOptions& options) {
  int64_t floats = network.NumParameters() * (1 + Moments(options));
  for (const NamedComponent& entry : network.components) {
    const Affine* c = std::get_if<Affine>(&entry.component);
    if (c != nullptr && c->is_trainable())
      floats +=
          std::ssize(c->parameters.values()) * ((c->max_change > 0) + 2 * (c->orthonormal_constraint != 0));
  }
  return floats * int64_t{sizeof(float)};
}

}  // namespace jebena
