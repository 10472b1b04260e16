#include "optim/orthonormal.h"

namespace jebena {

OrthonormalConstraint::OrthonormalConstraint(Device& device, MatrixView weights, float scale,
                                             DeviceMatrix& scratch)
    : device_(device), weights_(weights), scale_(scale), scratch_(scratch) {
  if (!device.own_memory()) scratch_.Reshape(device, weights.rows(), weights.cols());
}

// The factor stays on the device, so that nothing waits for it. P is near a multiple of I, and the step comes
// from the difference, which rounding would drown.
void OrthonormalConstraint::Step() {
  const bool wide = weights_.rows() <= weights_.cols();
  device_.Unrounded([&] {
    device_.Gemm(1, weights_, wide ? kPlain : kTransposed, weights_, wide ? kTransposed : kPlain, 0,
                 p_.view());
  });
  device_.OrthonormalResidual(scale_, p_.view(), factor_.view());
  device_.Borrow(weights_.rows(), weights_.cols(), scratch_, [&](MatrixView change) {
    device_.Gemm(1, wide ? p_.view() : weights_, kPlain, wide ? weights_ : p_.view(), kPlain, 0, change);
    device_.ScaleRows({factor_.view().data(), change.rows(), 1, 0}, change);
    device_.Add(1, change, 1, weights_);
  });
}

}  // namespace jebena
