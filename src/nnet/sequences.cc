#include "nnet/sequences.h"

namespace jebena {

int OutputFrames(const Network& network, int input_frames) {
  const int output = network.NodeIndex("output");
  return FramesOfNodes(network, network.DependencyOrder({output}), input_frames)[output];
}

int LeastHeight(const Network& network) {
  if (!TakesImages(network)) return 0;
  constexpr int kTallest = 1 << 14;
  const int output = network.NodeIndex("output");
  const std::vector<int> order = network.DependencyOrder({output});
  if (HeightsOfNodes(network, order, kTallest)[output] != 1)
    Fail("the network must sum over an image's height on every way to its output");
  int enough = kTallest;
  for (int too_low = 0; enough - too_low > 1;) {
    const int middle = (too_low + enough) / 2;
    (HeightsOfNodes(network, order, middle)[output] > 0 ? enough : too_low) = middle;
  }
  return enough;
}

bool HasBatchNorm(const Network& network) {
  return std::ranges::any_of(network.components, [](const NamedComponent& entry) {
    const auto* norm = std::get_if<BatchNorm>(&entry.component);
    return norm != nullptr && !norm->test_mode;
  });
}

Request WholeSequences(Mode mode, std::vector<int> input_frames, std::vector<int> heights) {
  return {.mode = mode,
          .outputs = {"output"},
          .lengths = std::move(input_frames),
          .whole_sequences = true,
          .heights = std::move(heights)};
}

Request RequestFor(const Network& network, Mode mode, std::span<const ConstMatrixView> sequences) {
  Request request = WholeSequences(mode, {});
  const bool images = TakesImages(network);
  for (const ConstMatrixView sequence : sequences) {
    request.lengths.push_back(sequence.rows());
    if (images) request.heights.push_back(sequence.cols());
  }
  return request;
}

void SetInput(Device& device, Computation& computation, std::span<const ConstMatrixView> sequences) {
  if (computation.plan().inputs.size() != 1) Fail("a network over whole sequences must have one input");
  const MatrixView input = computation.Input(0);
  const Request& request = computation.plan().request;
  const bool images = !request.heights.empty();
  const ImageGrid grid =
      computation.InputLayout(0).Grid(images ? request.heights : std::vector(sequences.size(), 1));
  JEBENA_CHECK(request.lengths.size() == sequences.size());
  Matrix host(input.rows(), input.cols());
  for (size_t n = 0; n < sequences.size(); ++n) {
    const ImageGrid::Image& image = grid.images[n];
    JEBENA_CHECK(sequences[n].rows() == image.width);
    if (sequences[n].cols() != image.height * input.cols())
      Fail("the features have dimension {}, but the network takes {}", sequences[n].cols() / image.height,
           input.cols());
    for (int t = 0; t < image.width; ++t)
      std::ranges::copy(sequences[n].Row(t), host.RowData(grid.Row(image, t, 0)));
  }
  device.Upload(host, input);
}

std::vector<Matrix> GetOutput(Device& device, const Computation& computation) {
  const Matrix host = StartGettingOutput(device, computation);
  device.Synchronize();
  return SplitOutput(computation, host);
}

Matrix StartGettingOutput(Device& device, const Computation& computation) {
  Matrix host(computation.Output(0).rows(), computation.Output(0).cols());
  device.Download(computation.Output(0), host);
  return host;
}

std::vector<Matrix> SplitOutput(const Computation& computation, ConstMatrixView host) {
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
  Computation& computation = engine.Prepare(RequestFor(engine.network(), Mode::kInference, {&input, 1}));
  SetInput(engine.device(), computation, {&input, 1});
  computation.Forward();
  return std::move(GetOutput(engine.device(), computation)[0]);
}

}  // namespace jebena
