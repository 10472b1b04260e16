// Runs a network on a device.
#pragma once

#include <list>

#include "nnet/operations.h"

namespace jebena {

// A plan that is ready to run: set the inputs, go Forward, and in training fill the gradients of the outputs
// and go Backward. None of that allocates.
class Computation {
 public:
  const Plan& plan() const { return plan_; }

  // By position in plan().inputs and plan().outputs.
  const RowLayout& InputLayout(int input) const { return plan_.values[plan_.inputs[input].value].layout; }
  MatrixView Input(int input) const { return workspace_.Data(plan_.inputs[input].value); }
  ConstMatrixView Output(int output) const { return workspace_.Data(plan_.outputs[output].value); }
  MatrixView OutputGradient(int output) const { return workspace_.Gradient(plan_.outputs[output].value); }

  // `random` keys the dropout masks.
  void Forward(Random random = {0, "dropout"});
  // The outputs are lost.
  void Backward(GradientSink sink);
  // Adds this minibatch to the statistics of the network's ReLUs and batch norms.
  void RecordStatistics();

  Computation(Plan plan, Device& device, Network& network, const std::vector<DeviceMatrix>& parameters,
              float* arena, ConstMatrixView ones);
  Computation(const Computation&) = delete;

 private:
  void Run(FunctionRef<void()> pass);

  Plan plan_;
  Random random_{0, "dropout"};
  Workspace workspace_;
  // The two passes find a recomputed value in different places, so if there is one, the backward pass has a
  // binding of its own.
  std::vector<std::unique_ptr<Operation>> forward_, backward_;
};

// The parameters live on the device, which for the CPU is where they were. Everything else about the network,
// statistics included, stays on the host.
class Engine {
 public:
  Engine(Device& device, Network network);
  Engine(const Engine&) = delete;

  Device& device() const { return device_; }
  // Its parameters may be as old as the last Export. Its structure must not be changed.
  Network& network() { return network_; }
  MatrixView Parameters(int component) const { return parameters_[component].view(); }
  const Network& Export();
  // Takes the parameters and statistics that Export gave, in Network's file form.
  void Import(Reader& in);

  // Plans recompute activations to stay within this, as far as they can.
  void LimitArena(size_t floats);
  // Plans are kept, and all use one arena. The result is valid until the next call.
  Computation& Prepare(const Request& request);

 private:
  void UploadParameters();

  Device& device_;
  Network network_;
  std::vector<DeviceMatrix> parameters_;
  DeviceMemory arena_;
  size_t arena_floats_ = 0, arena_limit_ = SIZE_MAX;
  DeviceMatrix ones_;
  std::list<Computation> computations_;  // The last used first.
};

}  // namespace jebena
