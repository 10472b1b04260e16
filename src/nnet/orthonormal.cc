#include "nnet/orthonormal.h"

namespace jebena {

OrthonormalConstraint::OrthonormalConstraint(Device& device, MatrixView weights, float scale,
                                             DeviceMatrix& scratch)
    : device_(device),
      weights_(weights),
      scale_(scale),
      scratch_(scratch),
      host_p_(std::min(weights.rows(), weights.cols()), std::min(weights.rows(), weights.cols())),
      p_(device, host_p_.rows(), host_p_.cols()) {
  scratch_.Reshape(device, weights.rows(), weights.cols());
}

void OrthonormalConstraint::Step() {
  const bool wide = weights_.rows() <= weights_.cols();
  device_.Gemm(1, weights_, wide ? kPlain : kTransposed, weights_, wide ? kTransposed : kPlain, 0, p_.view());
  device_.Download(p_.view(), host_p_);
  device_.Synchronize();

  const int order = host_p_.rows();
  double target = double{scale_} * scale_, speed = 0.125;
  if (scale_ < 0) {
    double trace = 0, trace_of_square = 0;
    for (int i = 0; i < order; ++i) trace += host_p_(i, i);
    for (const double p : host_p_.values()) trace_of_square += p * p;
    if (trace == 0) return;
    target = trace_of_square / trace;
    // This is 1 at the goal. Far from it, the full speed could diverge.
    const double ratio = target * order / trace;
    if (ratio > 1.02) speed /= 2;
    if (ratio > 1.1) speed /= 2;
  }
  for (int i = 0; i < order; ++i) host_p_(i, i) -= static_cast<float>(target);
  device_.Upload(host_p_, p_.view());
  const MatrixView change = scratch_.Reshape(device_, weights_.rows(), weights_.cols());
  device_.Gemm(1, wide ? p_.view() : weights_, kPlain, wide ? weights_ : p_.view(), kPlain, 0, change);
  device_.Add(static_cast<float>(-4 * speed / target), change, 1, weights_);
}

}  // namespace jebena
