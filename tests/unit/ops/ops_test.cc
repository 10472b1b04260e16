// Every op, through the table of support/op_cases.cc. tests/cuda runs the same table on the emulated GPU.
#include <filesystem>
#include <regex>
#include <set>

#include "base/files.h"
#include "device/cpu/cpu_device.h"
#include "support/op_cases.h"
#include "support/support.h"

namespace jebena {
namespace {

class Ops : public testing::TestWithParam<OpCase> {
 protected:
  // Whole sequences, and chunks if it can.
  static std::vector<bool> Ways() {
    return GetParam().kind == OpCase::kFrames ? std::vector{true, false} : std::vector{true};
  }
};

TEST_P(Ops, AgreeWithFiniteDifferencesOnEveryInstructionSet) {
  for (const bool whole : Ways()) {
    OpTrial trial(GetParam(), whole);
    CpuDevice best(1);
    const Matrix expected = trial.Run(best).output;
    for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
      SCOPED_TRACE(fmt::format("{}, {}", kernels.instruction_set, whole ? "whole" : "chunks"));
      CpuDevice device(1, kernels);
      EXPECT_LT(trial.GradientError(device), 0.01);
      EXPECT_LT(MaxDifference(trial.Run(device).output, expected), 1e-4);
    }
  }
}

TEST_P(Ops, HaveTheSameBitsWithMoreThreadsAndWithLessMemory) {
  CpuDevice one(1), three(3);
  for (const bool whole : Ways()) {
    const OpTrial trial(GetParam(), whole);
    const OpTrial::Result expected = trial.Run(one), found = trial.Run(three, true, 0);
    EXPECT_TRUE(found.output == expected.output && found.gradients == expected.gradients) << whole;
  }
}

double Largest(const Matrix& matrix) { return MaxDifference(matrix, Matrix(matrix.rows(), matrix.cols())); }

// By emulation, on a CPU that lacks it.
TEST_P(Ops, InBf16AreNearAndHaveTheSameBitsWithMoreThreadsAndWithLessMemory) {
  CpuDevice exact(1), one(1), three(3);
  one.SetPrecision(Precision::kBf16), three.SetPrecision(Precision::kBf16);
  const OpTrial trial(GetParam(), true);
  const OpTrial::Result expected = trial.Run(exact), found = trial.Run(one),
                        again = trial.Run(three, true, 0);
  EXPECT_TRUE(again.output == found.output && again.gradients == found.gradients);
  EXPECT_LT(MaxDifference(found.output, expected.output), 0.03 * Largest(expected.output));
}

TEST_P(Ops, AreTheSameFusedAndComposed) {
  CpuDevice device(1);
  for (const bool whole : Ways()) {
    OpTrial trial(GetParam(), whole);
    const OpTrial::Result fused = trial.Run(device);
    trial.request.fuse = false;
    const OpTrial::Result composed = trial.Run(device);
    EXPECT_LT(MaxDifference(fused.output, composed.output), 1e-5);
    for (size_t i = 0; i < fused.gradients.size(); ++i)
      EXPECT_LT(MaxDifference(fused.gradients[i], composed.gradients[i]), 1e-4);
  }
}

TEST_P(Ops, PassGradientsThroughFrozenParameters) {
  CpuDevice device(1);
  OpTrial trial(GetParam(), true);
  const OpTrial::Result expected = trial.Run(device);
  for (Parameter& parameter : trial.parameters)
    parameter.rules.rate_factor = parameter.name == "below" ? 1 : 0;
  const OpTrial::Result found = trial.Run(device, true, 0);
  EXPECT_TRUE(found.gradients[0] == expected.gradients[0]);
  EXPECT_EQ(std::ranges::count_if(found.gradients, &Matrix::empty), found.gradients.size() - 1);
}

INSTANTIATE_TEST_SUITE_P(All, Ops, testing::ValuesIn(OpCases()),
                         [](const auto& info) { return info.param.name; });

TEST(OpTable, HasEveryOp) {
  std::set<std::string> tested = {"Recall"};  // It has no backward pass, and a test of its own.
  for (const OpCase& op_case : OpCases()) {
    const OpTrial trial(op_case, true);
    for (const Plan::Step& step : MakePlan(trial.graph, trial.request).steps) tested.insert(step.op->name());
  }
  int found = 0;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("src/ops"))) {
    const std::string text = ReadFile(file.path());
    std::smatch name;
    if (!std::regex_search(text, name, std::regex(R"re(name\(\) const override \{ return "(\w+)")re")))
      continue;
    EXPECT_TRUE(tested.contains(name[1])) << name[1];
    ++found;
  }
  EXPECT_GE(found, 17);
}

TEST(Recall, FrameByFrameIsCausalAttention) {
  CpuDevice device(1);
  constexpr int kFrames = 5, kCols = 6;
  Random random(1, "recall");
  const Matrix all = GaussianMatrix(kFrames, 3 * kCols, random);
  AttentionMemory memory(device, 1, kFrames, kCols, 2);
  Graph graph;
  const Tensor x = graph.Input("input", 3 * kCols);
  const Tensor q = x.Cols(0, kCols), k = x.Cols(kCols, kCols), v = x.Cols(2 * kCols, kCols);
  graph.Output("output", Attend(q, k, v, {2, 1}));
  graph.Output("step", Recall({q, k, v}, memory));
  Engine engine(device, graph);
  const auto run = [&](const char* output, ConstMatrixView frames) {
    Request request = WholeSequences(Mode::kInference, {frames.rows()});
    request.outputs = {output};
    Computation& computation = engine.Prepare(request);
    computation.SetSequences(0, {&frames, 1});
    computation.Forward();
    return computation.Fetch(0);
  };
  const Matrix whole = run("output", all);
  for (int t = 0; t < kFrames; ++t) {
    const Matrix step = run("step", all.Rows(t, 1));
    for (int c = 0; c < kCols; ++c) EXPECT_NEAR(step(0, c), whole(t, c), 1e-5);
  }
}

TEST(Gelu, IsTheExactForm) {
  Matrix x(1, 2001), y = x;
  for (int i = 0; i < x.cols(); ++i) x(0, i) = static_cast<float>(i - 1000) / 100;
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    CpuDevice(1, kernels).Map({Formula::kGelu}, x, x, y);
    for (int i = 0; i < x.cols(); ++i)
      ASSERT_NEAR(y(0, i), x(0, i) * std::erfc(-x(0, i) / std::sqrt(2.0)) / 2, 1e-6);
  }
}

// What a query sees shows in whether a change of a key reaches it.
TEST(Attention, SeesItsChunkAndThePastThatItIsAllowed) {
  CpuDevice device(1);
  for (const Attention attention : {Attention{2}, {2, 1}, {2, 4}, {2, 3, 1}, {2, 2, 0}}) {
    Graph graph;
    const Tensor x = graph.Input("input", 4);
    graph.Output("output", Attend(x, x, x, attention));
    Engine engine(device, graph);
    const auto output_of = [&](ConstMatrixView input) {
      Computation& computation = engine.Prepare(WholeSequences(Mode::kInference, {input.rows()}));
      computation.SetSequences(0, {&input, 1});
      computation.Forward();
      return computation.Fetch(0);
    };
    Random random(1, "frames");
    const Matrix frames = GaussianMatrix(11, 4, random), plain = output_of(frames);
    for (int key = 0; key < frames.rows(); ++key) {
      Matrix changed = frames;
      changed(key, 0) += 1;
      const Matrix output = output_of(changed);
      for (int query = 0; query < frames.rows(); ++query) {
        const int ago = attention.chunk == 0 ? 0 : query / attention.chunk - key / attention.chunk;
        EXPECT_EQ(output(query, 0) != plain(query, 0),
                  ago >= 0 && (attention.past < 0 || ago <= attention.past))
            << query << " " << key;
      }
    }
  }
}

TEST(Attention, TakesMemoryInProportionToTheLength) {
  const OpTrial trial(*std::ranges::find(OpCases(), "attention", &OpCase::name), true);
  const auto floats = [&](int frames) {
    return static_cast<double>(MakePlan(trial.graph, WholeSequences(Mode::kTraining, {frames})).arena_floats);
  };
  EXPECT_NEAR(floats(100000) / floats(10000), 10, 0.1);
}

TEST(Tensors, HaveTypes) {
  Graph graph;
  Parameter table{.values = Matrix(3, 2)};
  const Tensor x = graph.Input("input", 1), tokens = graph.Input("tokens", 1, Graph::kIndices);
  EXPECT_REFUSED(Embed(x, table), "takes indices");
  EXPECT_REFUSED(Sigmoid(tokens), "takes no indices");
  EXPECT_REFUSED(x + tokens, "only be looked up");
}

}  // namespace
}  // namespace jebena
