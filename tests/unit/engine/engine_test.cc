// The engine against the twin: outputs directly, and gradients by finite differences.
#include "engine/engine.h"

#include "device/cpu/cpu_device.h"
#include "engine/plan_memory.h"
#include "model/edit.h"
#include "model/inference.h"
#include "support/networks.h"
#include "twin.h"

namespace jebena {
namespace {

// The objective is a fixed random combination of the outputs.
float ObjectiveWeight(const std::string& output, Twin::Frame frame, int col) {
  return Twin::InputValue("weight of " + output, frame, col);
}

double ObjectiveOf(Twin& twin, const Request& request) {
  twin.Evaluate();
  double sum = 0;
  for (const std::string& output : request.outputs) {
    for (const auto& [frame, row] : twin.values[output]) {
      for (int c = 0; c < std::ssize(row); ++c) sum += row[c] * ObjectiveWeight(output, frame, c);
    }
  }
  return sum;
}

template <class Use>
void ForElements(const Plan& plan, const Plan::Port& port, const Use& use) {
  for (const auto& [time, first_row, sequences] : plan.values[port.value].layout.Slots()) {
    for (int n = 0; n < sequences; ++n) {
      for (int c = 0; c < plan.values[port.value].cols; ++c) use(Twin::Frame{time, n}, first_row + n, c);
    }
  }
}

void RunForward(Computation& computation) {
  const Plan& plan = computation.plan();
  for (int i = 0; i < std::ssize(plan.inputs); ++i) {
    ForElements(plan, plan.inputs[i], [&](Twin::Frame frame, int r, int c) {
      computation.Input(i)(r, c) = Twin::InputValue(plan.inputs[i].name, frame, c);
    });
  }
  computation.Forward();
}

void ExpectAgreesWithTwin(Network network, const Request& request) {
  CpuDevice device(2);
  Engine engine(device, network.Compile());
  Computation& computation = engine.Prepare(request);
  const Plan& plan = computation.plan();
  // Nothing may depend on what the arena held before.
  const MatrixView first = computation.Input(0);
  std::fill_n(first.data() - plan.values[plan.inputs[0].value].data_offset, plan.arena_floats, NAN);
  RunForward(computation);
  Twin twin(network, request);
  twin.Evaluate();
  for (int i = 0; i < std::ssize(plan.outputs); ++i) {
    const std::string& name = plan.outputs[i].name;
    ASSERT_EQ(computation.Output(i).rows(), twin.values[name].size());
    ForElements(plan, plan.outputs[i], [&](Twin::Frame frame, int r, int c) {
      ASSERT_NEAR(computation.Output(i)(r, c), twin.values[name].at(frame)[c], 2e-4) << name;
      if (request.mode == Mode::kTraining)
        computation.OutputGradient(i)(r, c) = ObjectiveWeight(name, frame, c);
    });
  }
  if (request.mode != Mode::kTraining) return;

  int64_t parameters_checked = 0;
  Gradients gradients(device, engine.graph().parameters);
  computation.Backward(gradients);
  for (int number = 0; const std::string& name : engine.graph().parameter_names) {
    const Matrix gradient(gradients[number++]);
    if (gradient.empty()) continue;
    DoubleMatrix& parameters = twin.parameters[name];
    parameters_checked += std::ssize(gradient.values());
    // A random direction moves every parameter at once.
    for (int trial = 0; trial < 2; ++trial) {
      Random random = Random(trial, name);
      const Matrix direction = GaussianMatrix(gradient.rows(), gradient.cols(), random);
      const auto objective_at = [&](double step) {
        const DoubleMatrix saved = parameters;
        for (size_t i = 0; i < direction.values().size(); ++i)
          parameters.data()[i] += step * direction.data()[i];
        const double objective = ObjectiveOf(twin, request);
        parameters = saved;
        return objective;
      };
      double slope = 0, norm = 0;
      for (size_t i = 0; i < direction.values().size(); ++i) {
        slope += double{gradient.data()[i]} * direction.data()[i];
        norm += std::pow(gradient.data()[i], 2);
      }
      EXPECT_GT(norm, 0) << name;
      EXPECT_NEAR(slope, (objective_at(1e-7) - objective_at(-1e-7)) / 2e-7, 1e-4 * std::sqrt(norm)) << name;
    }
  }
  EXPECT_EQ(parameters_checked, network.NumParameters());
}

// The layer under test reads "x", of dimension 5, and is named "y". An affine on either side carries
// gradients.
Network Sandwich(const std::string& lines, int dim) {
  return NetworkFrom("input-node name=input dim=3\n" +
                     Layer("x", "AffineComponent input-dim=3 output-dim=5", "input") + lines +
                     Layer("top", fmt::format("AffineComponent input-dim={} output-dim=4", dim), "y") +
                     "output-node name=output input=top\n");
}

void ExpectLayerAgrees(const std::string& lines, int dim) {
  SCOPED_TRACE(lines);
  const Network network = Sandwich(lines, dim);
  ExpectAgreesWithTwin(network, {Mode::kTraining, {"output"}, 0, 3, {4, 4, 4}});
  ExpectAgreesWithTwin(network, {Mode::kTraining, {"output"}, -2, 1, {6, 3, 3, 1}});
  ExpectAgreesWithTwin(network, {Mode::kInference, {"output"}, 3, 2, {5}});
}

TEST(Engine, EveryComponent) {
  for (const char* type :
       {"AffineComponent input-dim=5 output-dim=5", "NaturalGradientAffineComponent input-dim=5 output-dim=5",
        "FixedAffineComponent input-dim=5 output-dim=5", "LinearComponent input-dim=5 output-dim=5",
        "TdnnComponent input-dim=5 output-dim=5 time-offsets=-3,0,1",
        "TdnnComponent input-dim=5 output-dim=5 time-offsets=-1,2 use-bias=false",
        "RectifiedLinearComponent dim=5", "BatchNormComponent dim=5 target-rms=0.5",
        "BatchNormComponent dim=5 test-mode=true", "LogSoftmaxComponent dim=5",
        "NormalizeComponent dim=5 target-rms=2", "GeneralDropoutComponent dim=5 dropout-proportion=0.3",
        "GeneralDropoutComponent dim=5 dropout-proportion=0.3 continuous=true", "NoOpComponent dim=5"}) {
    ExpectLayerAgrees(Layer("y", type, "x"), 5);
  }
}

TEST(Engine, EveryDescriptor) {
  const std::string range = "dim-range-node name=part input-node=x dim-offset=1 dim=3\n";
  for (const auto& [input, dim] : {std::pair{"Append(Offset(x, -2), x, Offset(x, 1))", 15},
                                   {"Sum(Scale(-0.5, Offset(x, 1)), x)", 5},
                                   {"Append(x, ReplaceIndex(x, t, 0))", 10},
                                   {"Append(part, Offset(input, 4), Sum(part, input), x)", 14}}) {
    ExpectLayerAgrees(range + Layer("y", fmt::format("NoOpComponent dim={}", dim), input), dim);
    ExpectLayerAgrees(
        range +
            Layer("y", fmt::format("TdnnComponent input-dim={} output-dim=2 time-offsets=-1,1", dim), input),
        2);
  }
}

TEST(Engine, DoesNotFuseWhatOthersRead) {
  const std::string layers =
      Layer("r", "RectifiedLinearComponent dim=5", "x") + Layer("b", "BatchNormComponent dim=5", "r");
  ExpectLayerAgrees(layers + Layer("y", "NoOpComponent dim=5", "Sum(r, b)"), 5);
  ExpectLayerAgrees(layers + Layer("y", "NoOpComponent dim=5", "Sum(Offset(x, -1), b)"), 5);
  ExpectLayerAgrees(layers + Layer("y", "NoOpComponent dim=5", "Sum(Offset(b, 1), b)"), 5);
}

TEST(Engine, TdnnfWithSequencesOfTheirOwnLengths) {
  const Network network = NetworkFrom(SmallTdnnfConfig(9));
  ExpectAgreesWithTwin(network, {Mode::kTraining, {"output", "output-xent"}, 0, 3, {5, 5}});
  ExpectAgreesWithTwin(network, {Mode::kTraining, {"output", "output-xent"}, 0, 3, {6, 4, 1}});
}

int CountSteps(const Plan& plan, std::string_view op) {
  return static_cast<int>(
      std::ranges::count(plan.steps, op, [](const Plan::Step& step) { return step.op->name(); }));
}

TEST(Plan, FusesAndSplicesWithoutCopies) {
  const Network network = NetworkFrom(SmallTdnnfConfig(9));
  Request request{Mode::kTraining, {"output"}, 0, 3, std::vector(8, 50)};
  const Plan plan = MakePlan(network.Shapes(), request);
  EXPECT_EQ(CountSteps(plan, "Sum"), 0);
  EXPECT_EQ(CountSteps(plan, "Activation"), 3);
  // At most a run for each of three phases and three offsets.
  for (const Plan::Step& step : plan.steps) EXPECT_LE(step.links.size(), 9);

  request.fuse = false;
  EXPECT_EQ(CountSteps(MakePlan(network.Shapes(), request), "Activation"), 6);
  request.lengths = {5, 3};
  request.outputs.emplace_back("output-xent");
  ExpectAgreesWithTwin(network, request);
}

// Its size is that of the runs and links, which is all that planning goes through.
TEST(Plan, OfHalfAMinuteOfSamplesIsNoLargerThanOfAChunk) {
  const Network network = NetworkFrom(
      "input-node name=input dim=1\n" +
      Layer("a", "SequenceConvolutionComponent channels=1 kernel=10 stride=5 filters=8", "input") +
      Layer("b", "TdnnComponent input-dim=8 output-dim=8 time-offsets=-1,0,2", "a") +
      Layer("c", "ConformerComponent dim=8", "b") + "output-node name=output input=c\n");
  const auto size = [&](int samples) {
    const Plan plan = MakePlan(network.Shapes(), WholeSequences(Mode::kTraining, {samples, samples / 2}));
    size_t pieces = 0;
    for (const Plan::Value& value : plan.values) pieces += value.layout.runs().size();
    for (const Plan::Step& step : plan.steps) pieces += step.links.size();
    return pieces;
  };
  EXPECT_EQ(size(480000), size(150));
}

TEST(Plan, NeitherComputesNorStoresForAFrozenPart) {
  Network network = NetworkFrom(SmallTdnnfConfig(9));
  const Request request{Mode::kTraining, {"output"}, 0, 3, std::vector(8, 50)};
  const size_t whole = MakePlan(network.Shapes(), request).arena_floats;
  for (Component& component : network.components) {
    for (Parameter& parameter : component.parameters)
      parameter.rules.rate_factor = component.name == "chain" ? 1 : 0;
  }
  const Plan plan = MakePlan(network.Shapes(), request);
  EXPECT_EQ(plan.backward.size(), 1);
  EXPECT_LT(plan.arena_floats, 0.6 * whole);
}

TEST(RowLayout, CoversTheRunsThatItIsGivenAndNoMore) {
  Random random(1, "runs");
  for (int trial = 0; trial < 200; ++trial) {
    const int period = random.Between(1, 4);
    std::vector<RowLayout::Run> runs;
    std::map<int, int> wanted, found;
    for (int count = random.Between(1, 6); count > 0; --count) {
      const RowLayout::Run run = runs.emplace_back(
          RowLayout::Run{random.Between(-9, 9), random.Between(1, 5), random.Between(1, 3)});
      for (int t = run.time; t < run.time + run.frames * period; t += period)
        wanted[t] = std::max(wanted[t], run.sequences);
    }
    const RowLayout layout(runs, period);
    for (int row = 0; const RowLayout::Slot& slot : layout.Slots()) {
      ASSERT_EQ(slot.first_row, std::exchange(row, row + slot.sequences));
      ASSERT_EQ(layout.From(slot.time).value_or(RowLayout::Run{}).first_row, slot.first_row);
      found[slot.time] = slot.sequences;
    }
    ASSERT_EQ(found, wanted);
    for (int t = -12; t < 32; ++t) ASSERT_EQ(layout.From(t).has_value(), wanted.contains(t));
  }
}

std::vector<Matrix> GradientsWithin(Network network, size_t limit, size_t& arena_floats) {
  CpuDevice device(1);
  Engine engine(device, network.Compile());
  engine.LimitArena(limit);
  Computation& computation = engine.Prepare({Mode::kTraining, {"output", "output-xent"}, 0, 3, {30, 30, 17}});
  arena_floats = computation.plan().arena_floats;
  RunForward(computation);
  for (const int output : {0, 1})
    device.Add(1, computation.Output(output), 0, computation.OutputGradient(output));
  std::vector<Matrix> gradients;
  Gradients sums(device, engine.graph().parameters);
  computation.Backward(sums);
  for (size_t i = 0; i < engine.graph().parameters.size(); ++i)
    gradients.emplace_back(sums[static_cast<int>(i)]);
  return gradients;
}

TEST(Engine, RecomputationChangesNoBit) {
  Network network = NetworkFrom(SmallTdnnfConfig(9));
  EditOptions edit;
  edit.edits = "set-dropout-proportion proportion=0.25";
  edit.Apply(network);
  size_t full = 0, floor = 0, arena = 0;
  const std::vector<Matrix> expected = GradientsWithin(network, SIZE_MAX, full);
  EXPECT_TRUE(GradientsWithin(network, 0, floor) == expected);
  EXPECT_LT(floor, 0.8 * full);
  for (size_t limit = floor; limit < full; limit += (full - floor) / 7) {
    EXPECT_TRUE(GradientsWithin(network, limit, arena) == expected);
    EXPECT_LE(arena, limit);
  }
}

TEST(Plan, OnlyALargeOneRecomputesUnasked) {
  const CpuDevice device(1);
  std::string config = "input-node name=input dim=512\n", below = "input";
  for (const std::string name : {"a", "b", "c", "d"}) {
    config += Layer(name, "AffineComponent input-dim=512 output-dim=512", below);
    config += Layer(below = name + "-relu", "RectifiedLinearComponent dim=512", name);
  }
  const Network network = NetworkFrom(config + "output-node name=output input=d-relu\n");
  for (const int sequences : {3, 3000}) {
    const Plan plain =
        MakePlan(network.Shapes(), {Mode::kTraining, {"output"}, 0, 3, std::vector(sequences, 30)});
    Plan plan = plain;
    EXPECT_TRUE(EconomizeArena(plan, SIZE_MAX, device));
    EXPECT_EQ(plan.arena_floats<plain.arena_floats, sequences> 3);
    EXPECT_LE(PlanWork(plan), 1.03 * PlanWork(plain));
  }
}

TEST(Engine, StoredStatisticsReproduceTheMinibatch) {
  CpuDevice device(1);
  Network network = NetworkFrom(SmallTdnnfConfig(9));
  Engine engine(device, network.Compile());
  Computation& measuring = engine.Prepare({Mode::kBatchStatistics, {"output"}, 0, 3, {7, 7}});
  RunForward(measuring);
  const Matrix expected(measuring.Output(0));
  measuring.RecordStatistics();
  Computation& stored = engine.Prepare({Mode::kInference, {"output"}, 0, 3, {7, 7}});
  RunForward(stored);
  EXPECT_LT(MaxDifference(stored.Output(0), expected), 1e-5);
}

TEST(Inference, ChunksDoNotShow) {
  CpuDevice device(1);
  const Network network = NetworkFrom(SmallTdnnfConfig(9));
  Inference dense(device, network, {}, {}), sparse(device, network, {}, {.frame_subsampling_factor = 3});
  Random random(1, "features");
  Matrix features = GaussianMatrix(1201, 6, random);
  const Matrix all = dense.Compute(features), thirds = sparse.Compute(features);
  ASSERT_EQ(thirds.rows(), 401);
  EXPECT_LT(MaxDifference(thirds, ConstMatrixView(all.data(), 401, 9, 27)), 1e-4);
  EXPECT_REFUSED(dense.Compute(features.Cols(0, 5)), "dimension 5");
  features(7, 0) = NAN;
  EXPECT_REFUSED(dense.Compute(features), "frame 7");
}

// Windows of any kind in a chain model: where they pad, the chunk's edges must lie beyond what the outputs
// need.
TEST(Inference, ChunksDoNotShowThroughWindows) {
  CpuDevice device(1);
  Random random(1, "features");
  const Matrix features = GaussianMatrix(2400, 4, random);
  for (const char* window :
       {"kernel=5 stride=3 padding=2", "kernel=3 dilation=2 padding=-1", "kernel=4 stride=3 padding=-2"}) {
    const Network network =
        NetworkFrom("input-node name=input dim=4\n" +
                    Layer("a", fmt::format("SequenceConvolutionComponent channels=4 filters=3 {}", window),
                          "Offset(input, 1)") +
                    Layer("b", "PointwiseComponent dim=3 function=tanh", "a") +
                    Layer("c", "SequenceConvolutionComponent channels=3 filters=2 kernel=3 padding=1", "b") +
                    "output-node name=output input=Append(c, Offset(b, -2))\n");
    const Matrix chunked = Inference(device, network, {}, {.frame_subsampling_factor = 3}).Compute(features);
    const Matrix whole = Inference(device, network, {}, {.whole_sequences = true}).Compute(features);
    const ConstMatrixView thirds(whole.data(), 800, 5, whole.rows() / 800 * 5);
    EXPECT_LT(MaxDifference(chunked.Rows(5, 790), thirds.Rows(5, 790)), 1e-5) << window;
  }
}

TEST(Inference, AnLstmSeesAChunkAndItsExtraContext) {
  CpuDevice device(1);
  Random random(1, "features");
  const Matrix features = GaussianMatrix(100, 4, random);
  const Network network = NetworkFrom("input-node name=input dim=4\n" +
                                      Layer("a", "SequenceLstmComponent input-dim=4 dim=3", "input") +
                                      "output-node name=output input=a\n");
  const Matrix chunked =
      Inference(device, network, {}, {.frames_per_chunk = 30, .extra = {7, 0}}).Compute(features);
  Inference whole(device, network, {}, {.whole_sequences = true});
  for (const int first : {30, 90}) {
    const int frames = std::min(30, 100 - first);
    EXPECT_LT(MaxDifference(chunked.Rows(first, frames),
                            whole.Compute(features.Rows(first - 7, frames + 7)).Rows(7, frames)),
              1e-6);
  }
}

}  // namespace
}  // namespace jebena
