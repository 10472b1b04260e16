// The engine against the twin: outputs directly, and gradients by finite differences.
#include "nnet/engine.h"

#include "compute/cpu/cpu_device.h"
#include "nnet/inference.h"
#include "nnet/plan_memory.h"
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
  for (const auto& [time, first_row, sequences] : plan.values[port.value].layout.slots()) {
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

void ExpectAgreesWithTwin(const Network& network, const Request& request) {
  CpuDevice device(2);
  Engine engine(device, network);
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
  computation.Backward([&](int component, const BlockMatrix& input, ConstMatrixView output_gradient) {
    const std::string& name = network.components[component].name;
    DoubleMatrix& parameters = twin.parameters[name];
    Matrix gradient(parameters.rows(), parameters.cols());
    device.Gemm(1, output_gradient, kTransposed, input, kPlain, 0, gradient);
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
  });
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

TEST(Plan, FusesAndSplicesWithoutCopies) {
  const Plan plan =
      MakePlan(NetworkFrom(SmallTdnnfConfig(9)), {Mode::kTraining, {"output"}, 0, 3, std::vector(8, 50)});
  EXPECT_EQ(std::ranges::count(plan.steps, Plan::Step::kSum, &Plan::Step::kind), 0);
  EXPECT_EQ(std::ranges::count(plan.steps, Plan::Step::kActivation, &Plan::Step::kind), 3);
  // At most a run for each of three phases and three offsets.
  for (const Plan::Step& step : plan.steps) EXPECT_LE(step.links.size(), 9);
}

std::vector<Matrix> GradientsWithin(const Network& network, size_t limit, size_t& arena_floats) {
  CpuDevice device(1);
  Engine engine(device, network);
  engine.LimitArena(limit);
  Computation& computation = engine.Prepare({Mode::kTraining, {"output", "output-xent"}, 0, 3, {30, 30, 17}});
  arena_floats = computation.plan().arena_floats;
  RunForward(computation);
  for (const int output : {0, 1})
    device.Add(1, computation.Output(output), 0, computation.OutputGradient(output));
  std::vector<Matrix> gradients;
  computation.Backward([&](int, const BlockMatrix& input, ConstMatrixView output_gradient) {
    device.Gemm(1, output_gradient, kTransposed, input, kPlain, 0,
                gradients.emplace_back(output_gradient.cols(), input.cols()));
  });
  return gradients;
}

TEST(Engine, RecomputationChangesNoBit) {
  Network network = NetworkFrom(SmallTdnnfConfig(9));
  network.ForEach<Dropout>([](const std::string&, Dropout& c) { c.proportion = 0.25; });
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
    const Plan plain = MakePlan(network, {Mode::kTraining, {"output"}, 0, 3, std::vector(sequences, 30)});
    Plan plan = plain;
    EXPECT_TRUE(EconomizeArena(plan, SIZE_MAX, device));
    EXPECT_EQ(plan.arena_floats<plain.arena_floats, sequences> 3);
    EXPECT_LE(PlanWork(plan), 1.03 * PlanWork(plain));
  }
}

TEST(Engine, StoredStatisticsReproduceTheMinibatch) {
  CpuDevice device(1);
  Engine engine(device, NetworkFrom(SmallTdnnfConfig(9)));
  Computation& measuring = engine.Prepare({Mode::kBatchStatistics, {"output"}, 0, 3, {7, 7}});
  RunForward(measuring);
  const Matrix expected(measuring.Output(0));
  measuring.RecordStatistics();
  Computation& stored = engine.Prepare({Mode::kInference, {"output"}, 0, 3, {7, 7}});
  RunForward(stored);
  EXPECT_LT(MaxDifference(stored.Output(0), expected), 1e-5);
}

TEST(UtteranceComputer, ChunksDoNotShow) {
  CpuDevice device(1);
  const Network network = NetworkFrom(SmallTdnnfConfig(9));
  UtteranceComputer dense(device, network, {}, {1}), sparse(device, network, {}, {3});
  Random random(1, "features");
  Matrix features = GaussianMatrix(1201, 6, random);
  const Matrix all = dense.Compute(features), thirds = sparse.Compute(features);
  ASSERT_EQ(thirds.rows(), 401);
  EXPECT_LT(MaxDifference(thirds, ConstMatrixView(all.data(), 401, 9, 27)), 1e-4);
  EXPECT_REFUSED(dense.Compute(features.Cols(0, 5)), "dimension 5");
  features(7, 0) = NAN;
  EXPECT_REFUSED(dense.Compute(features), "frame 7");
}

}  // namespace
}  // namespace jebena
