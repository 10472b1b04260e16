// The steps of a plan, bound to memory, with their forward and backward passes.
#pragma once

#include <memory>
#include <vector>

#include "compute/device.h"
#include "nnet/plan.h"

namespace jebena {

// Receives, for each trainable component, its input X and the gradient dY at its output. The gradient of its
// parameters is dY' X. Both are valid during the call only. Where it is no such product, as only a network
// over whole sequences can have it, dY is empty and X is the gradient itself, in one block.
using GradientSink =
    FunctionRef<void(int component, const BlockMatrix& input, ConstMatrixView output_gradient)>;

// What operations work on. All of it outlives them.
struct Workspace {
  MatrixView Data(int value) const {
    const Plan::Value& v = plan.values[value];
    return At(v, backward && v.recomputed ? v.second_data_offset : v.data_offset);
  }
  // Empty if the value has none.
  MatrixView Gradient(int value) const {
    const Plan::Value& v = plan.values[value];
    return v.has_gradient ? At(v, v.gradient_offset) : MatrixView();
  }
  MatrixView At(const Plan::Value& value, size_t offset) const {
    return {arena + offset, value.layout.rows(), value.cols};
  }

  Device& device;
  Network& network;
  const Plan& plan;
  const std::vector<DeviceMatrix>& parameters;  // By component.
  float* arena;
  ConstMatrixView ones;            // A column as long as any value.
  bool backward = false;           // Whether recomputed values are at their second place.
  const Random* random = nullptr;  // That of the last forward pass.
};

class Operation {
 public:
  virtual ~Operation() = default;

  virtual void Forward(Random random) = 0;
  // Gives the bits of the last forward pass, from the statistics and masks that it left.
  virtual void Recompute() { Forward({0, "unused"}); }
  virtual void Backward(GradientSink sink) = 0;
  // Adds what the last forward pass measured to the network's components. The device must be synchronised.
  virtual void RecordStatistics() {}
};

// One for each step.
std::vector<std::unique_ptr<Operation>> BindOperations(const Workspace& workspace);

}  // namespace jebena
