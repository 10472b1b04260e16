// The optimisers of the epoch-based systems, which minimise a loss. With g the gradient, after clipping:
//
//   sgd     g += decay w;   m = momentum m + g;                      w -= rate m
//   adam    g += decay w;   m and v are running means of g and g^2;  w -= rate m' / (sqrt(v') + epsilon)
//   adamw   w -= rate decay w, and then as adam with no decay
//   nadam   as adam, with m' = (1 - mu(t)) g / (1 - P(t)) + mu(t + 1) m / (1 - P(t + 1))
//
// where m' = m / (1 - beta1^t) and v' = v / (1 - beta2^t) at step t. Nadam (Dozat, 2016) has
// mu(t) = beta1 (1 - 0.96^(0.004 t) / 2) and P(t) = mu(1) ... mu(t).
//
// A layer's learning-rate-factor multiplies the rate, its l2-regularize adds 2 l2 w to g, its max-change
// bounds the length of the step, and its orthonormal constraint follows every fourth step.
#pragma once

#include "nnet/engine.h"
#include "nnet/orthonormal.h"

namespace jebena {

struct DescentOptions {
  void Register(Options& options);

  std::string optimizer = "adam";
  float momentum = 0;
  float beta1 = 0.9F, beta2 = 0.999F, epsilon = 1e-8F;
  float weight_decay = 0;
};

class GradientDescent {
 public:
  GradientDescent(Engine& engine, const DescentOptions& options);

  // Runs the backward pass, and adds to the gradient of this step. A batch may come in several pieces.
  void Accumulate(Computation& computation);
  // Of what has been accumulated. Waits for the device.
  double SquaredNorm();
  ConstMatrixView Gradient(int component) const;
  // Updates the parameters with `scale` times the gradient, and forgets that.
  void Step(float rate, float scale = 1);
  void Discard();

  // Between steps. Restore refuses the state of another optimiser or network.
  void Save(Writer& out) const;
  void Restore(Reader& in);
  // The gradient and the running means.
  static int64_t StateBytes(const Network& network, const DescentOptions& options);

 private:
  struct Layer {
    DeviceMatrix gradient, first_moment, second_moment;
    DeviceMatrix before;  // The parameters, if the layer has a max-change.
    std::optional<OrthonormalConstraint> constraint;
    bool has_gradient = false;
  };

  const Affine* SettingsOf(int component) const;
  void LimitChanges();

  Engine& engine_;
  DescentOptions options_;
  std::vector<Layer> layers_;  // By component; empty where there is nothing to train.
  std::vector<double> squares_;
  DeviceMatrix scratch_;
  int steps_ = 0;
};

}  // namespace jebena
