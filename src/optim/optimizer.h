// A step is backward, then update. Gradients are those of a loss.
#pragma once

#include <optional>

#include "base/encoding.h"
#include "engine/engine.h"
#include "optim/orthonormal.h"

namespace jebena {

struct OptimizerOptions {
  void Register(Options& options);
  bool is_natural() const { return name == "natural-gradient"; }

  std::string name = "adam";
  float momentum = 0;
  float beta1 = 0.9F, beta2 = 0.999F, epsilon = 1e-8F;
  float weight_decay = 0;
  float max_param_change = 2;
  float l2_regularize_factor = 1;
  // Kaldi's AffineComponent asks for no natural gradient, and in Kaldi's programs gets none.
  bool precondition_all = true;
};

struct Update {
  // Before each parameter's factor. Without one, each parameter has the rate that it stores.
  std::optional<float> rate = {};
  float scale = 1;         // Of the gradient.
  float decay_weight = 1;  // The sequences that the scaled gradient stands for; each brings its l2 decay.
  // Backstitch (Wang et al., Interspeech 2017) is a step with -a here, and then one with 1 + a on a fresh
  // gradient of the same batch. Only the second decays the parameters, by as much as a plain step, and
  // constrains them.
  double stretch = 1;
  Random random = {0, "constraints"};
};

class Optimizer {
 public:
  // Refuses bad options.
  static std::unique_ptr<Optimizer> Make(Engine& engine, const OptimizerOptions& options);
  struct Bytes {
    int64_t state;  // With the gradients.
    int64_t saved;  // About what Save writes.
  };
  static Bytes BytesFor(const Graph& graph, const OptimizerOptions& options);
  static int64_t ScratchBytes(const Graph& graph, const Plan& plan, const OptimizerOptions& options);
  // On average over a run of so many steps.
  static Work WorkOfStep(const Graph& graph, const Plan& plan, const OptimizerOptions& options, double steps);

  virtual ~Optimizer() = default;

  Gradients& gradients() { return gradients_; }

  // Runs the backward pass, and adds to the gradient of this step. A batch may come in several pieces. The
  // pass of a step back teaches the optimiser nothing.
  virtual void Accumulate(Computation& computation, bool /*steps_back*/ = false) {
    computation.Backward(gradients_);
  }
  // Whether the next Accumulate would leave a trace that Discard cannot remove.
  virtual bool is_impressionable() const { return false; }
  // Updates the parameters, and forgets the gradient. The device must have synchronised since Accumulate.
  // Changes nothing and returns false if it finds that the update is not finite.
  virtual bool Step(const Update& update) = 0;
  virtual void Discard() { gradients_.Clear(); }

  // Between steps. Restore refuses the state of another optimiser or network.
  virtual void Save(Writer& out) = 0;
  virtual void Restore(Reader& in) = 0;

  // Logs how often max-change cut the updates, and returns the share of their length that it left on average.
  virtual double ReportLimits() const { return 1; }

 protected:
  explicit Optimizer(Engine& engine);

  int count() const { return static_cast<int>(constraints_.size()); }
  const Parameter& parameter(int i) const { return *engine_.graph().parameters[i]; }
  float RateOf(int i, const Update& update) const {
    return update.rate ? parameter(i).rules.rate_factor * *update.rate : parameter(i).rules.rate;
  }
  DeviceMatrix ZerosLike(int i) const {
    return {device_, parameter(i).values.rows(), parameter(i).values.cols()};
  }
  // One step towards its orthonormal constraint, if it has one. That is due at one update in so many.
  void Constrain(int i);
  static constexpr int kConstraintPeriod = 4;

  void SaveMatrix(ConstMatrixView matrix, Writer& out) const;
  // An empty `target` passes over it.
  void RestoreMatrix(Reader& in, MatrixView target) const;
  // A state has a part for each parameter that is not fixed, unless it is marked as leaving out the frozen
  // ones.
  void MarkFrozen(Writer& out) const;
  std::vector<int> SavedParameters(Reader& in) const;

  Engine& engine_;
  Device& device_;
  Gradients gradients_;
  DeviceMatrix scratch_;

 private:
  std::vector<std::optional<OrthonormalConstraint>> constraints_;
};

}  // namespace jebena
