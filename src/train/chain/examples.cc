#include "train/chain/examples.h"

#include "train/trainer.h"

namespace jebena {
namespace {

Matrix RowsInLayout(const ExampleInput& input, const RowLayout& layout) {
  const Matrix decompressed = input.features.full() ? Matrix() : input.features.ToMatrix();
  const Matrix& features = input.features.full() ? *input.features.full() : decompressed;
  Matrix rows(layout.rows(), features.cols());
  std::vector<bool> filled(layout.rows());
  for (int r = 0; r < features.rows(); ++r) {
    const Index& index = input.indexes[r];
    const std::optional<RowLayout::Run> slot = layout.From(index.t);
    if (!slot || index.x != 0 || index.n < 0 || index.n >= slot->sequences) continue;
    std::ranges::copy(features.Row(r), rows.RowData(slot->first_row + index.n));
    filled[slot->first_row + index.n] = true;
  }
  for (const auto& [time, first_row, sequences] : layout.Slots()) {
    for (int n = 0; n < sequences; ++n) {
      if (filled[first_row + n]) continue;
      Fail("the network needs '{}' at frame {}, which the example lacks; make the examples with more context",
           input.name, time);
    }
  }
  return rows;
}

// How much more of "input" there is than the request needs.
FrameContext SpareContext(const ChainExample& example, const Request& request, FrameContext needed) {
  const ExampleInput* input = example.FindInput("input");
  if (input == nullptr) return {};
  const auto [first, last] = std::ranges::minmax(input->indexes, {}, &Index::t);
  const int last_output = request.first_time + (request.lengths[0] - 1) * request.time_step;
  return {std::max(request.first_time - first.t - needed.left, 0),
          std::max(last.t - last_output - needed.right, 0)};
}

}  // namespace

Request RequestFor(const Reach& reach, const ChainExample& example, Mode mode) {
  const ChainOutput& output = example.outputs[0];
  if (example.outputs.size() != 1 || output.name != "output")
    Fail("only examples with the one output 'output' are supported");
  Request request{
      .mode = mode,
      .first_time = output.indexes[0].t,
      .time_step = std::max(output.TimeStep(), 1),
      .lengths = std::vector<int>(output.supervision.num_sequences, output.supervision.frames_per_sequence)};
  if (reach.sees_whole_sequences) request.extra = SpareContext(example, request, reach.context);
  return request;
}

std::vector<Matrix> InputsFor(const Plan& plan, const ChainExample& example) {
  std::vector<Matrix> inputs;
  for (const auto& [name, value] : plan.inputs) {
    const ExampleInput* input = example.FindInput(name);
    if (input == nullptr) Fail("the network needs the input '{}', which the example lacks", name);
    if (const int cols = plan.values[value].cols; input->features.cols() != cols)
      Fail("the example's '{}' has dimension {}, but the network takes {}", name, input->features.cols(),
           cols);
    inputs.push_back(RowsInLayout(*input, plan.values[value].layout));
  }
  return inputs;
}

void SetInputs(std::span<const Matrix> inputs, Computation& computation) {
  for (int i = 0; const Matrix& input : inputs) computation.device().Upload(input, computation.Input(i++));
}

Computation& RunExample(const ChainExample& example, Mode mode, std::vector<std::string> outputs,
                        Engine& engine) {
  Request request = RequestFor(ReachOf(engine.graph()), example, mode);
  request.outputs = std::move(outputs);
  Computation& computation = engine.Prepare(request);
  SetInputs(InputsFor(computation.plan(), example), computation);
  computation.Forward();
  return computation;
}

Score ScoreExample(const ChainExample& example, Mode mode, Lfmmi& criterion, Engine& engine) {
  criterion.Load(GraphTargets{&example.outputs[0].supervision});
  StartCriterion(criterion, RunExample(example, mode, criterion.outputs(), engine));
  engine.device().Synchronize();
  return criterion.Finish();
}

}  // namespace jebena
