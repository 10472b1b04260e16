// Runs a graph on a device.
#pragma once

#include <list>

#include "engine/plan.h"

namespace jebena {

// Puts whole sequences, in the order of the request, into the rows of a host matrix of this shape. The matrix
// of an image has a row for each column of pixels.
void InterleaveSequences(const Shape& shape, std::span<const ConstMatrixView> sequences, MatrixView rows);

// A plan that is ready to run: set the inputs, go Forward, and in training fill the gradients of the outputs
// and go Backward. After the first time, a plan that repeats allocates nothing.
class Computation {
 public:
  Computation(Plan plan, Device& device, const std::vector<DeviceMatrix>& parameters, float* arena,
              ConstMatrixView ones);
  Computation(const Computation&) = delete;

  const Plan& plan() const { return plan_; }
  Device& device() const { return device_; }

  // By position in plan().inputs and plan().outputs.
  const Shape& InputShape(int input) const { return plan_.values[plan_.inputs[input].value]; }
  const Shape& OutputShape(int output) const { return plan_.values[plan_.outputs[output].value]; }
  MatrixView Input(int input) const { return Data(plan_.inputs[input].value, false); }
  std::span<int> Indices(int input) { return indices_.at(plan_.inputs[input].value); }
  ConstMatrixView Output(int output) const { return Data(plan_.outputs[output].value, false); }
  MatrixView OutputGradient(int output) const { return Gradient(plan_.outputs[output].value); }

  // Interleaves and uploads them.
  void SetSequences(int input, std::span<const ConstMatrixView> sequences);
  // Begins to download an output. Once the device has synchronised, Split gives a matrix for each sequence.
  Matrix Fetch(int output) const;
  std::vector<Matrix> Split(int output, ConstMatrixView fetched) const;

  // `random` keys the dropout masks.
  void Forward(Random random = {0, "dropout"});
  // Adds to the gradients. The inputs and outputs are lost.
  void Backward(Gradients& gradients);
  // Adds this batch to the statistics of the ReLUs and batch norms.
  void RecordStatistics();

 private:
  StoredView Data(int value, bool backward) const;
  StoredView Gradient(int value) const;
  std::vector<Band> BandsOf(const Plan::Step& step) const;
  std::vector<Pass> Bind(const std::vector<DeviceMatrix>& parameters, ConstMatrixView ones, bool backward);

  Plan plan_;
  Device& device_;
  float* arena_;
  Random random_{0, "dropout"};
  std::map<int, std::vector<int>> indices_;  // By value.
  // By step. The two passes find a recomputed value in different places, so if there is one, the backward
  // pass has a binding of its own.
  std::vector<Pass> forward_, backward_;
};

// Keeps the graph's parameters on the device, which for the CPU is where they are anyway.
class Engine {
 public:
  Engine(Device& device, Graph graph);
  Engine(const Engine&) = delete;

  Device& device() const { return device_; }
  const Graph& graph() const { return graph_; }
  // By the graph's numbers.
  MatrixView Parameters(int number) const { return parameters_[number].view(); }
  // Brings the graph's own copies up to date.
  void DownloadParameters();

  // Plans recompute activations to stay within this, as far as they can.
  void LimitArena(size_t floats);
  // The device's, unless it has been set.
  int64_t halves_from() const { return halves_from_.value_or(device_.halves_from()); }
  void StoreHalvesFrom(int64_t multiplications) { halves_from_ = multiplications; }
  // Plans are kept, and all use one arena. The result is valid until the next call. The plan may have been
  // made already.
  Computation& Prepare(const Request& request, const Plan* ready = nullptr);

 private:
  void Fit(Plan& plan);

  Device& device_;
  Graph graph_;
  std::vector<DeviceMatrix> parameters_;
  DeviceMemory arena_;
  size_t arena_floats_ = 0, arena_limit_ = SIZE_MAX;
  std::optional<int64_t> halves_from_;
  std::vector<bool> last_recomputed_;  // By value.
  DeviceMatrix ones_;
  std::list<Computation> computations_;  // The last used first.
};

}  // namespace jebena
