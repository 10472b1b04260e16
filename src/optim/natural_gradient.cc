// Kaldi's SGD: the natural gradient, l2 decay, max-change, momentum and the orthonormal constraint. After the
// first, a step waits for the device twice: for the preconditioners' statistics, and for the lengths that
// max-change limits.
#include "base/log.h"
#include "matrix/matrix_io.h"
#include "optim/kinds.h"
#include "optim/preconditioner.h"

namespace jebena {
namespace {

class NaturalGradient final : public Optimizer {
 public:
  NaturalGradient(Engine& engine, OptimizerOptions options)
      : Optimizer(engine), options_(std::move(options)) {
    for (int i = 0; i < count(); ++i) layers_.push_back(parameter(i).frozen() ? Layer() : MakeLayer(i));
    // Of a shared parameter, or of a batch in pieces, the first product stands for all.
    engine.StoreHalvesFrom(kNoHalves);
    gradients_.observer = [this](int i, const BlockMatrix& x, ConstMatrixView dy) {
      Layer& layer = layers_[i];
      if (std::exchange(layer.observed, true)) return;
      if (layer.in) layer.in->Observe(x, scratch_, steps_back_);
      if (layer.out) layer.out->Observe(dy, scratch_, steps_back_);
    };
  }

  void Accumulate(Computation& computation, bool steps_back) override {
    FinishLearning();
    steps_back_ = steps_back;
    computation.Backward(gradients_);
  }

  // The preconditioners learn from their first batch as soon as they see it.
  bool is_impressionable() const override { return steps_ == 0; }

  bool Step(const Update& update) override {
    const bool back = update.stretch < 0;
    device_.Repeat([&] { ForReached([&](int i) { ComputeChange(i, update); }); });
    StartLearning();
    device_.Synchronize();
    if (!back) ++steps_;
    const double scale = update.stretch * (LimitChanges(!back) * (1 - options_.momentum));
    if (!std::isnan(scale)) {
      // One draw for all parameters leaves a GPU two graphs to know.
      const bool constrains = !back && update.random.For(0).Below(kConstraintPeriod) == 0;
      device_.Repeat([&] {
        ForReached([&](int i) {
          ApplyChange(i, scale);
          if (constrains) Constrain(i);
        });
      });
    }
    Discard();
    return !std::isnan(scale);
  }

  void Discard() override {
    gradients_.Clear();
    for (Layer& layer : layers_) layer.observed = false;
  }

  void Save(Writer& out) override {
    FinishLearning();
    MarkFrozen(out);
    out.Token("<Optimizer>").Int(steps_).Int(times_cut_).Double(shares_kept_);
    for (int i = 0; i < count(); ++i) {
      if (parameter(i).frozen()) continue;
      SaveMatrix(layers_[i].velocity.view(), out.Int(layers_[i].times_cut));
      ForSides(layers_[i], [&](const Preconditioner& side) { side.Save(out); });
    }
  }

  void Restore(Reader& in) override {
    FinishLearning();
    const std::vector<int> saved = SavedParameters(in);
    in.Expect("<Optimizer>");
    steps_ = in.Count();
    times_cut_ = in.Count();
    shares_kept_ = in.Double();
    for (const int i : saved) {
      Layer passed_over = parameter(i).frozen() ? MakeLayer(i) : Layer();
      Layer& layer = parameter(i).frozen() ? passed_over : layers_[i];
      layer.times_cut = in.Count();
      RestoreMatrix(in, layer.velocity.view());
      ForSides(layer, [&](Preconditioner& side) { side.Restore(in); });
    }
  }

  double ReportLimits() const override {
    for (int i = 0; i < count(); ++i) {
      if (layers_[i].times_cut == 0) continue;
      Log("For {}, per-component max-change was enforced {:.3g} % of the time.",
          engine_.graph().parameter_names[i], 100.0 * layers_[i].times_cut / steps_);
    }
    if (times_cut_ > 0)
      Log("The global max-change was enforced {:.3g} % of the time.", 100.0 * times_cut_ / steps_);
    return shares_kept_ / std::max(steps_, 1);
  }

 private:
  struct Layer {
    DeviceMatrix velocity;
    std::unique_ptr<Preconditioner> in, out;
    int times_cut = 0;

    // Of the current step.
    bool observed = false;
    double squares = 0, limit_scale = 1;
  };

  Layer MakeLayer(int i) const {
    Layer layer;
    if (options_.momentum > 0) layer.velocity = ZerosLike(i);
    const Parameter::NaturalGradient& n = parameter(i).natural;
    const auto side = [&](int dim, int rank, float alpha) {
      if (!IsPreconditioned(parameter(i), options_) || dim < 2 || rank == 0)
        return std::unique_ptr<Preconditioner>();
      return std::make_unique<Preconditioner>(
          device_, dim, Preconditioner::Settings{rank, alpha, n.history, n.update_period, true});
    };
    layer.in = side(parameter(i).values.cols(), n.rank_in, n.alpha_in);
    layer.out = side(parameter(i).values.rows(), n.rank_out, n.alpha_out);
    return layer;
  }

  static void ForSides(const Layer& layer, FunctionRef<void(Preconditioner&)> use) {
    if (layer.in) use(*layer.in);
    if (layer.out) use(*layer.out);
  }

  void ForReached(FunctionRef<void(int)> use) const {
    for (int i = 0; i < count(); ++i) {
      if (!gradients_[i].empty()) use(i);
    }
  }

  // A GPU goes on meanwhile, as far as the next backward pass.
  void StartLearning() {
    learners_.clear();
    for (const Layer& layer : layers_) {
      if (!layer.observed) continue;
      ForSides(layer, [&](Preconditioner& side) {
        side.has_much_to_learn() ? learners_.push_back(&side) : side.Learn();
      });
    }
    if (learners_.empty()) return;
    // The last layers are the widest, and go first.
    learning_ = device_.StartOnHost(static_cast<int>(learners_.size()),
                                    [this](int i) { learners_.rbegin()[i]->Learn(); });
  }

  void FinishLearning() {
    if (learning_.valid()) learning_.get();
    device_.Repeat([&] {
      for (Preconditioner* learner : learners_) learner->Refresh();
    });
  }

  // In the gradient's place.
  void ComputeChange(int i, const Update& update) {
    Layer& layer = layers_[i];
    const MatrixView change = gradients_[i];
    const double rate = RateOf(i, update),
                 decay_weight = update.stretch < 0 ? 0 : update.decay_weight / update.stretch;
    double factor = -rate * update.scale;
    if (layer.observed) {
      ForSides(layer, [&](Preconditioner& side) {
        side.Apply(&side == layer.out.get(), change, scratch_);
        factor *= side.Scale();
      });
    }
    const double decay =
        -rate * (2 * parameter(i).rules.l2 * double{options_.l2_regularize_factor} + options_.weight_decay) *
        decay_weight;
    device_.Add(static_cast<float>(decay), engine_.Parameters(i), static_cast<float>(factor), change);
    if (options_.momentum > 0) device_.Add(options_.momentum, layer.velocity.view(), 1, change);
    device_.SumSquares(change, &layer.squares);
  }

  // The scale that keeps the whole update within max_param_change, after each parameter's has been limited.
  double LimitChanges(bool counts) {
    double wanted = 0, total = 0;
    ForReached([&](int i) {
      Layer& layer = layers_[i];
      const double length = std::sqrt(layer.squares) * (1 - options_.momentum),
                   limit = parameter(i).rules.max_change;
      layer.limit_scale = limit > 0 && length > limit ? limit / length : 1;
      layer.times_cut += counts && layer.limit_scale < 1 ? 1 : 0;
      wanted += length * length;
      total += std::pow(length * layer.limit_scale, 2);
    });
    const double length = std::sqrt(total), limit = options_.max_param_change;
    if (!std::isfinite(length)) return NAN;
    const double scale = limit > 0 && length > limit ? limit / length : 1;
    if (!counts) return scale;
    times_cut_ += scale < 1 ? 1 : 0;
    shares_kept_ += wanted > 0 ? scale * std::sqrt(total / wanted) : 1;
    return scale;
  }

  void ApplyChange(int i, double scale) {
    device_.Add(static_cast<float>(scale * layers_[i].limit_scale), gradients_[i], 1, engine_.Parameters(i));
    if (options_.momentum > 0) device_.Add(1, gradients_[i], 0, layers_[i].velocity.view());
  }

  OptimizerOptions options_;
  std::vector<Layer> layers_;  // By parameter.
  bool steps_back_ = false;
  int steps_ = 0, times_cut_ = 0;
  double shares_kept_ = 0;
  std::vector<Preconditioner*> learners_;
  std::future<void> learning_;  // Last, so that it ends before what it uses.
};

}  // namespace

bool IsPreconditioned(const Parameter& parameter, const OptimizerOptions& options) {
  return options.is_natural() && (parameter.natural.used || (options.precondition_all && parameter.has_bias));
}

std::unique_ptr<Optimizer> MakeNaturalGradient(Engine& engine, const OptimizerOptions& options) {
  return std::make_unique<NaturalGradient>(engine, options);
}

Work NaturalGradientWork(const Parameter& p, int rows, double steps) {
  const Parameter::NaturalGradient& n = p.natural;
  Work work = Preconditioner::WorkOfStep(p.cols(), p.rows(), rows,
                                         {n.rank_in, n.alpha_in, n.history, n.update_period, true}, steps);
  return work += Preconditioner::WorkOfStep(
             p.rows(), p.cols(), rows, {n.rank_out, n.alpha_out, n.history, n.update_period, true}, steps);
}

Optimizer::Bytes NaturalGradientBytes(const Parameter& parameter, const OptimizerOptions& options) {
  const int64_t velocity =
      options.momentum > 0 ? static_cast<int64_t>(parameter.values.values().size_bytes()) : 0;
  if (!IsPreconditioned(parameter, options)) return {velocity, velocity};
  const int64_t sides = Preconditioner::StateBytes(parameter.values.cols(), parameter.natural.rank_in) +
                        Preconditioner::StateBytes(parameter.values.rows(), parameter.natural.rank_out);
  // Of a preconditioner's state, under half is saved.
  return {velocity + sides, velocity + sides / 2};
}

}  // namespace jebena
