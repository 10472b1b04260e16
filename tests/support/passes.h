// One training pass of a network over whole sequences or images. Its loss is half the sum of the squared
// outputs.
#pragma once

#include "engine/engine.h"
#include "model/network.h"

namespace jebena {

struct SquaresPass {
  SquaresPass(Device& device, Network network, std::span<const Matrix> sequences, size_t limit = SIZE_MAX,
              int seed = 0) {
    Engine engine(device, network.Compile());
    engine.LimitArena(limit);
    Request request = WholeSequences(Mode::kTraining, {});
    for (const Matrix& sequence : sequences) {
      request.lengths.push_back(sequence.rows());
      if (TakesImages(engine.graph())) request.heights.push_back(sequence.cols());
    }
    Computation& computation = engine.Prepare(request);
    const Plan& plan = computation.plan();
    arena_floats = plan.arena_floats;
    // Nothing may depend on what the arena held before.
    std::fill_n(computation.Input(0).data() - plan.values[plan.inputs[0].value].data_offset, arena_floats,
                NAN);
    computation.SetSequences(0, std::vector<ConstMatrixView>(sequences.begin(), sequences.end()));
    computation.Forward({seed, "masks"});
    const Matrix all = computation.Fetch(0);
    outputs = computation.Split(0, all);
    for (const double value : all.values()) loss += value * value / 2;
    if (computation.OutputGradient(0).empty()) return;
    device.Add(1, computation.Output(0), 0, computation.OutputGradient(0));
    Gradients sums(device, engine.graph().parameters);
    computation.Backward(sums);
    for (int number = 0; const Component& component : network.components) {
      gradients.emplace_back(component.parameters.empty() ? MatrixView() : sums[number]);
      number += static_cast<int>(component.parameters.size());
    }
  }

  std::vector<Matrix> outputs;
  std::vector<Matrix> gradients;  // Of each component's first parameter.
  double loss = 0;
  size_t arena_floats;
};

}  // namespace jebena
