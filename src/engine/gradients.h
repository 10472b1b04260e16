// The gradients of a graph's parameters. They add up over the ops that share a parameter, and over the
// backward passes of a batch that comes in pieces.
#pragma once

#include <functional>

#include "device/device.h"
#include "engine/parameters.h"

namespace jebena {

class Gradients {
 public:
  // Sees a gradient that is a product, dY' X, as its two factors. They are valid during the call only,
  // and the plan must have no halves.
  using Observer = std::function<void(int parameter, const BlockMatrix& x, ConstMatrixView dy)>;

  Gradients(Device& device, std::span<Parameter* const> parameters);

  // False if it is frozen.
  bool Has(int parameter) const { return !sums_[parameter].view().empty(); }
  void AddProduct(int parameter, const BlockMatrix& x, ConstStoredView dy);
  void Add(int parameter, ConstMatrixView gradient);
  // For an op that adds to parts of it.
  MatrixView Open(int parameter);

  // Empty unless something has been added since Clear.
  MatrixView operator[](int parameter) const {
    return reached_[parameter] ? sums_[parameter].view() : MatrixView();
  }
  // Waits for the device.
  double SquaredNorm();
  void Clear() { std::ranges::fill(reached_, false); }

  Observer observer;

 private:
  // The factor of what is there.
  float Reach(int parameter) { return std::exchange(reached_[parameter], true) ? 1 : 0; }

  Device& device_;
  std::vector<DeviceMatrix> sums_;
  std::vector<char> reached_;
  std::vector<double> squares_;
};

}  // namespace jebena
