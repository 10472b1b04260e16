// The semi-orthogonal constraint of Povey et al. (Interspeech 2018).
//
// With P = M M' (or M'M, if M is tall), one step towards P = s^2 I is M <- M - 4 v / s^2 (P - s^2 I) M. The
// speed v = 1/8 converges quadratically from nearby. A floating scale, s^2 = tr(P P) / tr(P), makes the step
// orthogonal to M, so that it changes the shape of M and not its size.
#pragma once

#include "device/device.h"

namespace jebena {

class OrthonormalConstraint {
 public:
  // A negative scale floats. `weights` is device memory.
  OrthonormalConstraint(Device& device, MatrixView weights, float scale, DeviceMatrix& scratch);

  void Step();

 private:
  Device& device_;
  MatrixView weights_;
  float scale_;
  DeviceMatrix& scratch_;
  int order_ = std::min(weights_.rows(), weights_.cols());
  DeviceMatrix p_{device_, order_, order_}, factor_{device_, 1, 1};
};

}  // namespace jebena
