// Kaldi's SGD: natural gradient, l2 decay, max-change, momentum and the orthonormal constraint. Rates and
// limits come from the components. Gradients are those of an objective to maximise, summed over frames.
#pragma once

#include <optional>

#include "nnet/engine.h"
#include "nnet/natural_gradient.h"
#include "nnet/orthonormal.h"

namespace jebena {

struct OptimizerOptions {
  void Register(Options& options, bool with_max_change = true);

  float momentum = 0;
  float max_param_change = 2;
  float l2_regularize_factor = 1;
};

class Optimizer {
 public:
  Optimizer(Engine& engine, const OptimizerOptions& options);

  // Whether to go on, judged by results that the device still owed when the step began. Asking this late
  // saves a wait.
  using Verdict = FunctionRef<bool()>;
  static constexpr auto kGoOn = [] { return true; };

  // Runs the backward pass and updates the parameters. If the update is not finite, changes nothing and
  // returns false. `random` picks the components that are constrained. After the first, a step waits for the
  // device twice: for the statistics of the natural gradient, and for the lengths that max-change limits.
  bool Step(Computation& computation, Random random, double scale = 1, Verdict go_on = kGoOn);
  // Backstitch (Wang et al., Interspeech 2017) is StepBack(a), and then Step with the scale 1 + a on a fresh
  // gradient of the same minibatch. Only that second half decays the parameters, by as much as a plain step,
  // constrains them and teaches the preconditioners. Max-change acts before the scale.
  bool StepBack(Computation& computation, double scale, Verdict go_on = kGoOn);
  // How often max-change cut the updates.
  void LogMaxChange() const;
  // The share of an update's length that max-change has left, on average.
  double MeanShareKept() const { return shares_kept_ / std::max(steps_, 1); }

  // Between steps: momentum, preconditioners and counts.
  void Save(Writer& out);
  void Restore(Reader& in);
  static int64_t StateBytes(const Network& network, const OptimizerOptions& options);
  static int64_t ScratchBytes(const Network& network, const Plan& plan);

 private:
  struct Layer {
    int component;
    const Affine& affine;
    DeviceMatrix change = {}, velocity = {};
    std::optional<Preconditioner> in = {}, out = {};
    std::optional<OrthonormalConstraint> constraint = {};
    int times_cut = 0;

    // Of the current step.
    bool has_gradient = false;
    double squares = 0, limit_scale = 1;
  };

  // A negative scale is a step back.
  bool Move(Computation& computation, double scale, Verdict go_on);
  void Observe(Layer& layer, const BlockMatrix& input, ConstMatrixView output_gradient, bool frozen);
  void StartLearning();
  void FinishLearning();
  void ComputeChange(Layer& layer, double decay_weight);
  // The scale that keeps the whole update within max_param_change, after each layer has been limited.
  double LimitChanges(bool count);
  void ApplyChanges(double scale);

  Engine& engine_;
  Device& device_;
  OptimizerOptions options_;
  DeviceMatrix scratch_;
  std::vector<Layer> layers_;
  int steps_ = 0, times_cut_ = 0;
  double shares_kept_ = 0;
  std::vector<Preconditioner*> learners_;
  std::future<void> learning_;  // Last, so that it ends before what it uses.
};

}  // namespace jebena
