#include "chain/network_runner.h"

namespace jebena {
namespace {

Matrix RowsInLayout(const ExampleInput& input, const RowLayout& layout) {
  const Matrix decompressed = input.features.full() ? Matrix() : input.features.ToMatrix();
  const Matrix& features = input.features.full() ? *input.features.full() : decompressed;
  Matrix rows(layout.rows(), features.cols());
  std::vector<bool> filled(layout.rows());
  for (int r = 0; r < features.rows(); ++r) {
    const Index& index = input.indexes[r];
    const RowLayout::Slot* slot = layout.Find(index.t);
    if (slot == nullptr || index.x != 0 || index.n < 0 || index.n >= slot->sequences) continue;
    std::ranges::copy(features.Row(r), rows.RowData(slot->first_row + index.n));
    filled[slot->first_row + index.n] = true;
  }
  for (const auto& [time, first_row, sequences] : layout.slots()) {
    for (int n = 0; n < sequences; ++n) {
      if (filled[first_row + n]) continue;
      Fail("the network needs '{}' at frame {}, which the example lacks; make the examples with more context",
           input.name, time);
    }
  }
  return rows;
}

int NumOutputs(const Network& network, const std::string& name) {
  const int dim = network.DimOf(Node::kOutput, name);
  if (dim < 0) Fail("the network has no output node '{}'", name);
  return dim;
}

}  // namespace

std::vector<std::string> ChainOutputNames(bool with_xent) {
  if (with_xent) return {"output", "output-xent"};
  return {"output"};
}

Request RequestFor(const ChainExample& example, Mode mode, std::vector<std::string> outputs) {
  const ChainOutput& output = example.outputs[0];
  if (example.outputs.size() != 1 || output.name != "output") {
    Fail("only examples with the one output 'output' are supported");
  }
  return {
      .mode = mode,
      .outputs = std::move(outputs),
      .first_time = output.indexes[0].t,
      .time_step = std::max(output.TimeStep(), 1),
      .lengths = std::vector<int>(output.supervision.num_sequences, output.supervision.frames_per_sequence)};
}

Computation& LoadExample(const ChainExample& example, Mode mode, std::vector<std::string> outputs,
                         Engine& engine) {
  Computation& computation = engine.Prepare(RequestFor(example, mode, std::move(outputs)));
  for (int i = 0; i < std::ssize(computation.plan().inputs); ++i) {
    const std::string& name = computation.plan().inputs[i].name;
    const ExampleInput* input = example.FindInput(name);
    if (input == nullptr) Fail("the network needs the input '{}', which the example lacks", name);
    if (input->features.cols() != computation.Input(i).cols()) {
      Fail("the example's '{}' has dimension {}, but the network takes {}", name, input->features.cols(),
           computation.Input(i).cols());
    }
    engine.device().Upload(RowsInLayout(*input, computation.InputLayout(i)), computation.Input(i));
  }
  return computation;
}

ChainRunner::ChainRunner(Engine& engine, const Fst& den, const ChainOptions& options)
    : engine_(engine),
      objective_(engine.device(), den, NumOutputs(engine.network(), "output"), options),
      has_xent_(options.xent_regularize != 0) {
  if (has_xent_ && NumOutputs(engine.network(), "output-xent") != NumOutputs(engine.network(), "output")) {
    Fail("the network's nodes 'output' and 'output-xent' have different dimensions");
  }
}

Computation& ChainRunner::Load(const ChainExample& example, Mode mode, bool apply_deriv_weights) {
  const ChainOutput& output = example.outputs[0];
  objective_.Load(output.supervision, apply_deriv_weights ? output.deriv_weights : std::span<const float>());
  return LoadExample(example, mode, ChainOutputNames(has_xent_), engine_);
}

void ChainRunner::Start(Computation& computation, Random random) {
  computation.Forward(random);
  const auto output = [&](int i) {
    return ChainObjective::Output{computation.Output(i), computation.OutputGradient(i)};
  };
  objective_.Start(output(0), has_xent_ ? output(1) : ChainObjective::Output{});
}

ChainScore ChainRunner::Evaluate(Computation& computation, Random random) {
  Start(computation, random);
  engine_.device().Synchronize();
  return score();
}

}  // namespace jebena
