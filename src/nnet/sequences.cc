#include "nnet/sequences.h"

namespace jebena {

int OutputFrames(const Network& network, int input_frames) {
  const int output = network.NodeIndex("output");
  return FramesOfNodes(network, network.DependencyOrder({output}), input_frames)[output];
}

bool HasBatchNorm(const Network& network) {
  return std::ranges::any_of(network.components, [](const NamedComponent& entry) {
    const auto* norm = std::get_if<BatchNorm>(&entry.component);
    return norm != nullptr && !norm->test_mode;
  });
}

Request WholeSequences(Mode mode, std::vector<int> input_frames) {
  return {.mode = mode, .outputs = {"output"}, .lengths = std::move(input_frames), .whole_sequences = true};
}

void SetInput(Device& device, Computation& computation, std::span<const ConstMatrixView> sequences) {
  if (computation.plan().inputs.size() != 1) Fail("a network over whole sequences must have one input");
  const MatrixView input = computation.Input(0);
  const auto rows = computation.InputLayout(0).RowsBySequence();
  JEBENA_CHECK(rows.size() == sequences.size());
  Matrix host(input.rows(), input.cols());
  for (size_t n = 0; n < rows.size(); ++n) {
    JEBENA_CHECK(sequences[n].rows() == rows[n].size());
    if (sequences[n].cols() != input.cols())
      Fail("the features have dimension {}, but the network takes {}", sequences[n].cols(), input.cols());
    for (int t = 0; t < sequences[n].rows(); ++t)
      std::ranges::copy(sequences[n].Row(t), host.RowData(rows[n][t]));
  }
  device.Upload(host, input);
}

std::vector<Matrix> GetOutput(Device& device, const Computation& computation) {
  Matrix host(computation.Output(0).rows(), computation.Output(0).cols());
  device.Download(computation.Output(0), host);
  device.Synchronize();
  std::vector<Matrix> sequences;
  for (const std::vector<int>& rows : OutputLayout(computation).RowsBySequence()) {
    Matrix& sequence = sequences.emplace_back(static_cast<int>(rows.size()), host.cols());
    for (int t = 0; t < sequence.rows(); ++t) std::ranges::copy(host.Row(rows[t]), sequence.RowData(t));
  }
  return sequences;
}

const RowLayout& OutputLayout(const Computation& computation) {
  return computation.plan().values[computation.plan().outputs[0].value].layout;
}

Matrix ComputeSequence(Engine& engine, ConstMatrixView input) {
  Computation& computation = engine.Prepare(WholeSequences(Mode::kInference, {input.rows()}));
  SetInput(engine.device(), computation, {&input, 1});
  computation.Forward();
  return std::move(GetOutput(engine.device(), computation)[0]);
}

}  // namespace jebena
