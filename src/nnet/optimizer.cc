#include "nnet/optimizer.h"

#include "base/log.h"
#include "matrix/matrix_io.h"

namespace jebena {

void OptimizerOptions::Register(Options& options, bool with_max_change) {
  options.Add("momentum", &momentum,
              "The share of the last update that is kept; the effective rate stays the same");
  if (with_max_change) {
    options.Add("max-param-change", &max_param_change,
                "The longest update of all parameters together; 0 for no limit");
  }
  options.Add("l2-regularize-factor", &l2_regularize_factor,
              "Scales the l2 decay of the components; 1 / jobs when their models are averaged");
}

Optimizer::Optimizer(Engine& engine, const OptimizerOptions& options)
    : engine_(engine), device_(engine.device()), options_(options) {
  if (options.momentum < 0 || options.momentum >= 1) Fail("--momentum must be at least 0, and below 1");
  if (options.max_param_change < 0) Fail("--max-param-change must not be negative");
  const std::vector<NamedComponent>& components = engine.network().components;
  for (int i = 0; i < std::ssize(components); ++i) {
    const auto* c = std::get_if<Affine>(&components[i].component);
    if (c == nullptr || !c->is_trainable()) continue;
    const int rows = c->parameters.rows(), cols = c->parameters.cols();
    Layer& layer = layers_.emplace_back(Layer{.component = i, .affine = *c});
    layer.change.Reshape(device_, rows, cols);
    if (options.momentum > 0) layer.velocity.Reshape(device_, rows, cols);
    if (c->natural_gradient && cols > 1) {
      layer.in.emplace(device_, cols,
                       Preconditioner::Settings{c->rank_in, c->alpha_in, c->history, c->update_period, true});
    }
    if (c->natural_gradient && rows > 1) {
      layer.out.emplace(
          device_, rows,
          Preconditioner::Settings{c->rank_out, c->alpha_out, c->history, c->update_period, true});
    }
    if (c->orthonormal_constraint != 0) {
      layer.constraint.emplace(device_, engine.Parameters(i).Cols(0, c->weight_cols()),
                               c->orthonormal_constraint, scratch_);
    }
  }
}

void Optimizer::Observe(Layer& layer, const BlockMatrix& input, ConstMatrixView output_gradient,
                        bool frozen) {
  layer.has_gradient = true;
  const MatrixView change = layer.change.view();
  device_.Gemm(1, output_gradient, kTransposed, input, kPlain, 0, change);
  if (layer.in) layer.in->Observe(input, scratch_, frozen);
  if (layer.out) layer.out->Observe(output_gradient, scratch_, frozen);
  if (layer.in) layer.in->Apply(false, change, scratch_);
  if (layer.out) layer.out->Apply(true, change, scratch_);
}

// A GPU goes on meanwhile, as far as the next backward pass.
void Optimizer::StartLearning() {
  learners_.clear();
  for (Layer& layer : layers_) {
    for (std::optional<Preconditioner>* side : {&layer.out, &layer.in}) {
      if (!layer.has_gradient || !*side) continue;
      (*side)->has_much_to_learn() ? learners_.push_back(&**side) : (*side)->Learn();
    }
  }
  if (learners_.empty()) return;
  // The last layers are the widest, and go first.
  learning_ = device_.StartOnHost(static_cast<int>(learners_.size()),
                                  [this](int i) { learners_.rbegin()[i]->Learn(); });
}

void Optimizer::FinishLearning() {
  if (learning_.valid()) learning_.get();
  for (Preconditioner* learner : learners_) learner->Refresh();
}

void Optimizer::ComputeChange(Layer& layer, double decay_weight) {
  const MatrixView change = layer.change.view();
  const double in_scale = layer.in ? layer.in->Scale() : 1, out_scale = layer.out ? layer.out->Scale() : 1;
  const double rate = layer.affine.learning_rate;
  const double decay = -2 * rate * layer.affine.l2_regularize * decay_weight * options_.l2_regularize_factor;
  device_.Add(static_cast<float>(decay), engine_.Parameters(layer.component),
              static_cast<float>(rate * in_scale * out_scale), change);
  if (options_.momentum > 0) device_.Add(options_.momentum, layer.velocity.view(), 1, change);
  device_.SumSquares(change, &layer.squares);
}

double Optimizer::LimitChanges(bool count) {
  double wanted = 0, total = 0;
  for (Layer& layer : layers_) {
    if (!layer.has_gradient) continue;
    const double length = std::sqrt(layer.squares) * (1 - options_.momentum), limit = layer.affine.max_change;
    layer.limit_scale = limit > 0 && length > limit ? limit / length : 1;
    layer.times_cut += count && layer.limit_scale < 1 ? 1 : 0;
    wanted += length * length;
    total += std::pow(length * layer.limit_scale, 2);
  }
  const double length = std::sqrt(total), limit = options_.max_param_change;
  if (!std::isfinite(length)) return NAN;
  const double scale = limit > 0 && length > limit ? limit / length : 1;
  if (!count) return scale;
  times_cut_ += scale < 1 ? 1 : 0;
  shares_kept_ += wanted > 0 ? scale * std::sqrt(total / wanted) : 1;
  return scale;
}

void Optimizer::ApplyChanges(double scale) {
  for (Layer& layer : layers_) {
    if (!layer.has_gradient) continue;
    device_.Add(static_cast<float>(scale * layer.limit_scale), layer.change.view(), 1,
                engine_.Parameters(layer.component));
    if (options_.momentum > 0) std::swap(layer.change, layer.velocity);
  }
}

bool Optimizer::Move(Computation& computation, double scale, Verdict go_on) {
  const bool back = scale < 0;
  // The preconditioners learn from their first minibatch as soon as they see it.
  if (steps_ == 0) {
    device_.Synchronize();
    if (!go_on()) return false;
  }
  FinishLearning();
  for (Layer& layer : layers_) layer.has_gradient = false;
  computation.Backward([&](int component, const BlockMatrix& input, ConstMatrixView output_gradient) {
    Observe(*std::ranges::lower_bound(layers_, component, {}, &Layer::component), input, output_gradient,
            back);
  });
  device_.Synchronize();
  if (!go_on()) return false;
  const auto sequences = static_cast<double>(computation.plan().request.lengths.size());
  device_.Repeat([&] {
    for (Layer& layer : layers_) {
      if (layer.has_gradient) ComputeChange(layer, back ? 0 : sequences / scale);
    }
  });
  StartLearning();
  device_.Synchronize();
  if (!back) ++steps_;
  scale *= LimitChanges(!back) * (1 - options_.momentum);
  if (std::isnan(scale)) return false;
  device_.Repeat([&] { ApplyChanges(scale); });
  return true;
}

bool Optimizer::Step(Computation& computation, Random random, double scale, Verdict go_on) {
  constexpr int kConstraintPeriod = 4;
  JEBENA_CHECK(scale > 0);
  if (!Move(computation, scale, go_on)) return false;
  for (Layer& layer : layers_) {
    if (layer.has_gradient && layer.constraint && random.For(layer.component).Below(kConstraintPeriod) == 0)
      layer.constraint->Step();
  }
  return true;
}

bool Optimizer::StepBack(Computation& computation, double scale, Verdict go_on) {
  JEBENA_CHECK(scale > 0 && options_.momentum == 0);
  return Move(computation, -scale, go_on);
}

void Optimizer::Save(Writer& out) {
  FinishLearning();
  out.Token("<Optimizer>").Int(steps_).Int(times_cut_).Double(shares_kept_);
  for (const Layer& layer : layers_) {
    Matrix velocity(layer.velocity.view().rows(), layer.velocity.view().cols());
    device_.Download(layer.velocity.view(), velocity);
    device_.Synchronize();
    WriteMatrix(out.Int(layer.times_cut), velocity);
    if (layer.in) layer.in->Save(out);
    if (layer.out) layer.out->Save(out);
  }
}

void Optimizer::Restore(Reader& in) {
  FinishLearning();
  in.Expect("<Optimizer>");
  steps_ = in.Count();
  times_cut_ = in.Count();
  shares_kept_ = in.Double();
  for (Layer& layer : layers_) {
    layer.times_cut = in.Count();
    const Matrix velocity = ReadMatrix(in);
    const MatrixView target = layer.velocity.view();
    if (velocity.rows() != target.rows() || velocity.cols() != target.cols())
      Fail("the momentum has another shape");
    device_.Upload(velocity, target);
    if (layer.in) layer.in->Restore(in);
    if (layer.out) layer.out->Restore(in);
  }
}

int64_t Optimizer::StateBytes(const Network& network, const OptimizerOptions& options) {
  int64_t bytes =
      network.NumParameters() * static_cast<int64_t>(sizeof(float)) * (options.momentum > 0 ? 2 : 1);
  for (const NamedComponent& entry : network.components) {
    const auto* c = std::get_if<Affine>(&entry.component);
    if (c == nullptr || !c->natural_gradient) continue;
    bytes += Preconditioner::StateBytes(c->parameters.cols(), c->rank_in) +
             Preconditioner::StateBytes(c->parameters.rows(), c->rank_out);
  }
  return bytes;
}

int64_t Optimizer::ScratchBytes(const Network& network, const Plan& plan) {
  int64_t floats = 0;
  for (const Plan::Step& step : plan.steps) {
    if (step.kind != Plan::Step::kAffine) continue;
    const auto& c = std::get<Affine>(network.components[step.component].component);
    const int64_t longest =
        std::max({plan.values[step.output].layout.rows(), c.parameters.rows(), c.parameters.cols()});
    if (c.natural_gradient) floats = std::max(floats, longest * std::max(c.rank_in, c.rank_out));
    if (c.orthonormal_constraint != 0) floats = std::max<int64_t>(floats, std::ssize(c.parameters.values()));
  }
  return floats * static_cast<int64_t>(sizeof(float));
}

void Optimizer::LogMaxChange() const {
  for (const Layer& layer : layers_) {
    if (layer.times_cut == 0) continue;
    Log("For {}, per-component max-change was enforced {:.3g} % of the time.",
        engine_.network().components[layer.component].name, 100.0 * layer.times_cut / steps_);
  }
  if (times_cut_ > 0)
    Log("The global max-change was enforced {:.3g} % of the time.", 100.0 * times_cut_ / steps_);
}

}  // namespace jebena
