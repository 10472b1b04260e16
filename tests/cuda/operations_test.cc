#include "cuda/check/operations.h"

#include <numeric>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "cuda/cuda_device.h"
#include "cuda/emulated.h"
#include "cuda/trellis_schedule.h"
#include "support/op_cases.h"

namespace jebena {
namespace {

class Operations : public Emulated, public ::testing::WithParamInterface<OperationTrial> {};

TEST_P(Operations, AreTheCpusWithTheSameBitsInEveryOrderOfThreads) {
  const auto gpu = OpenEmulator();
  for (const TrialShape shape : kTrialShapes) {
    SCOPED_TRACE(fmt::format("{} by {}", shape.rows, shape.cols));
    Outcome first;
    for (const emulator::Order order : kOrders) {
      machine_.order = order;
      const Outcome outcome = GetParam().RunOn(*gpu, shape);
      if (first.empty()) first = outcome;
      EXPECT_EQ(Difference(first, outcome), 0);
    }
    EXPECT_LT(Difference(GetParam().RunOn(cpu_, shape), first), GetParam().tolerance);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Operations,
                         ::testing::ValuesIn(OperationTrials().begin(), OperationTrials().end()),
                         [](const auto& info) { return info.param.name; });

class Graphs : public Emulated, public ::testing::WithParamInterface<OpCase> {};

TEST_P(Graphs, AgreeWithFiniteDifferencesAndWithTheCpu) {
  const auto gpu = OpenEmulator();
  OpTrial trial(GetParam(), true);
  const OpTrial::Result expected = trial.Run(cpu_), found = trial.Run(*gpu);
  EXPECT_LT(MaxDifference(found.output, expected.output), kOperationTolerance);
  for (size_t i = 0; i < found.gradients.size(); ++i)
    EXPECT_LT(MaxDifference(found.gradients[i], expected.gradients[i]), 10 * kOperationTolerance);
  EXPECT_LT(trial.GradientError(*gpu), 0.01);
}

TEST_P(Graphs, AreNearTheCpuInBf16AndReplayWithTheSameBits) {
  const OpTrial trial(GetParam(), true);
  const auto gpu = OpenEmulator(GpuMath::kBf16);
  const OpTrial::Result expected = trial.Run(cpu_), direct = trial.Run(*gpu);
  const double largest =
      MaxDifference(expected.output, Matrix(expected.output.rows(), expected.output.cols()));
  EXPECT_LT(MaxDifference(direct.output, expected.output), 0.03 * largest);
  gpu->KeepMemory();
  gpu->AllowReplay(true);
  machine_.order = emulator::Order::kShuffled;
  trial.Run(*gpu);
  const OpTrial::Result replayed = trial.Run(*gpu);
  EXPECT_GT(record_.graphs_made, 0);
  EXPECT_TRUE(replayed.output == direct.output && replayed.gradients == direct.gradients);
}

INSTANTIATE_TEST_SUITE_P(All, Graphs, ::testing::ValuesIn(OpCases()),
                         [](const auto& info) { return info.param.name; });

const OperationTrial& TrialNamed(std::string_view name) {
  return *std::ranges::find(OperationTrials(), name, &OperationTrial::name);
}

TEST_F(Emulated, TheTrialsLaunchEveryKernel) {
  machine_.skips_work = record_.lists_launches = true;
  for (const OperationTrial& trial : OperationTrials()) trial.RunOn(*OpenEmulator(), {263, 33});
  std::set<std::string> launched;
  for (const emulator::Launch& launch : record_.launches) launched.insert(launch.kernel);
  const std::vector<std::string> lines = Split(ReadFile(JEBENA_KERNEL_LIST), "\n");
  EXPECT_EQ(launched.size(),
            std::ranges::count_if(lines, [](const auto& line) { return line.starts_with("template"); }));
}

TEST_F(Emulated, LargeMatricesGiveAThreadSeveralRows) {
  for (const char* name : {"transfers", "sums"}) {
    const OperationTrial& trial = TrialNamed(name);
    EXPECT_LT(Difference(trial.RunOn(cpu_, {30011, 71}), trial.RunOn(*OpenEmulator(), {30011, 71})),
              kOperationTolerance);
  }
}

TEST_F(Emulated, AProductGathersALargeOperandInSlabs) {
  const auto run = [](Device& device) {
    constexpr int kRows = 8209, kCols = 1031;
    static_assert(kRows * kCols > gpu::kMostPackedFloats);
    Trial t(device, {kRows, kCols});
    const Block picked{t.Gaussian(11, kCols), 0, 0, t.Picks(kRows, 11)};
    const BlockMatrix large(kRows, kCols, {&picked, 1});
    device.Gemm(1, large, kPlain, t.Gaussian(kCols, 3), kPlain, 0, t.Unset(kRows, 3));
    device.Gemm(1, t.Gaussian(kRows, 3), kTransposed, large, kPlain, 0.5F, t.Gaussian(3, kCols));
    return t.Finish();
  };
  EXPECT_LT(Difference(run(cpu_), run(*OpenEmulator())), kOperationTolerance);
  EXPECT_LT(record_.peak_bytes,
            sizeof(float) * gpu::kMostPackedFloats + gpu::Cublas::kMostWorkspaceBytes + (700 << 10));
}

// Too large a result to align at once, and too deep a factor to round at once.
TEST_F(Emulated, AProductOfHalvesIsCutAlongEachSide) {
  const auto run = [](Device& device) {
    Trial t(device, {1, 1}, true);
    const auto tall = [&](int rows, int cols) {
      return Block{t.Gaussian(11, cols), 0, 0, t.Picks(rows, 11)};
    };
    const Block down = tall(2053, 50), across = tall(2063, 50), deep = tall(16411, 1031),
                thin = tall(16411, 13);
    device.Gemm(1, {2053, 50, {&down, 1}}, kPlain, {2063, 50, {&across, 1}}, kTransposed, 0,
                t.Unset(2053, 2063));
    device.Gemm(1, {16411, 13, {&thin, 1}}, kTransposed, {16411, 1031, {&deep, 1}}, kPlain, 0.5F,
                t.Gaussian(13, 1031));
    return t.Finish();
  };
  EXPECT_LT(Difference(run(cpu_), run(*OpenEmulator(GpuMath::kBf16))), kOperationTolerance);
}

TEST_F(Emulated, AGpuBeforeAmpereLeavesBf16ToCublas) {
  machine_.architecture = 75;
  const OperationTrial& trial = TrialNamed("attention_in_bf16");
  EXPECT_LT(Difference(trial.RunOn(cpu_, {37, 131}), trial.RunOn(*OpenEmulator(), {37, 131})),
            trial.tolerance);
}

TEST_F(Emulated, AProductTakesLargeBlocksAsTheyLie) {
  const auto run = [](Device& device) {
    constexpr int kRows = 2053, kCols = 521;
    Trial t(device, {kRows, kCols});
    const Block blocks[] = {{t.Gaussian(kRows, kCols), 0, 0}, {t.Gaussian(kRows, kCols), 0, kCols}};
    const BlockMatrix spliced(kRows, 2 * kCols, blocks);
    device.Gemm(1, spliced, kPlain, t.Gaussian(2 * kCols, 3), kPlain, 0, t.Unset(kRows, 3));
    device.Gemm(1, t.Gaussian(kRows, 3), kTransposed, spliced, kPlain, 0.5F, t.Gaussian(3, 2 * kCols));
    return t.Finish();
  };
  record_.lists_launches = true;
  EXPECT_LT(Difference(run(cpu_), run(*OpenEmulator())), kOperationTolerance);
  for (const auto& launch : record_.launches)
    EXPECT_THAT(launch.kernel, ::testing::Not(::testing::HasSubstr("Gather")));
}

// The first half of the frames favours the last state, and the second half the first. A path must pass them
// in the other order, so the states that count are e^-10000 and more below the best of their frame.
TEST_F(Emulated, SumsOverPathsKeepStatesFarBelowTheBest) {
  const auto run = [](Device& device, int frames) {
    constexpr int kStates = 19;
    Trial t(device, {frames, kStates});
    Acceptor acceptor;
    for (int s = 0; s < kStates; ++s) {
      acceptor.states.push_back({s});
      for (int from = std::max(s - 1, 0); from <= s; ++from)
        acceptor.arcs.push_back({from, s, t.random.Gaussian()});
    }
    acceptor.states.front().start = acceptor.states.back().final = 0;
    const MatrixView scores = t.Gaussian();
    device.Fill(500, scores.Rows(0, frames / 2).Cols(kStates - 1, 1));
    device.Fill(1000, scores.Rows(frames / 2, frames / 2).Cols(0, 1));
    std::vector<int> rows(frames);
    std::iota(rows.begin(), rows.end(), 0);
    PathSum sum{&acceptor, rows, 1};
    t.device.SumPaths({&sum, 1}, scores, t.Gaussian());
    Outcome outcome = t.Finish();
    return std::pair(sum.log_sum, outcome);
  };
  for (const auto& [frames, kernel] : {std::pair{97, "SweepAcceptors"}, {1009, "SplitStretches"}}) {
    record_ = {.lists_launches = true};
    const auto expected = run(cpu_, frames), found = run(*OpenEmulator(), frames);
    EXPECT_NEAR(found.first, expected.first, kOperationTolerance);
    EXPECT_LT(Difference(expected.second, found.second), kOperationTolerance);
    EXPECT_THAT(record_.launches, ::testing::Contains(::testing::Field(&emulator::Launch::kernel,
                                                                       ::testing::HasSubstr(kernel))));
  }
}

TEST_F(Emulated, LowerPrecisionsRoundTheProducts) {
  const OperationTrial& products = TrialNamed("products");
  const Outcome exact = products.RunOn(cpu_, {37, 131});
  const double tf32 = Difference(exact, products.RunOn(*OpenEmulator(GpuMath::kTf32), {37, 131}));
  const double bf16 = Difference(exact, products.RunOn(*OpenEmulator(GpuMath::kBf16), {37, 131}));
  EXPECT_TRUE(tf32 > kOperationTolerance && tf32 < 0x1p-10) << tf32;
  EXPECT_TRUE(bf16 > 0x1p-10 && bf16 < 0x1p-7) << bf16;
}

// Both round the same factors to the nearest, so only the order of the sums differs.
TEST_F(Emulated, ProductsOfHalvesAreTheCpusInBf16) {
  const auto run = [](Device& device) {
    Trial t(device, {131, 67});
    const Block blocks[] = {{t.Gaussian(11, 66), 0, 0, t.Picks(131, 11)}, {t.Gaussian(131, 1), 0, 66}};
    const BlockMatrix x(131, 67, blocks);
    device.Gemm(0.5F, x, kPlain, t.Gaussian(37, 67), kTransposed, 0, t.Unset(131, 37));
    device.Gemm(1, t.Gaussian(131, 41), kTransposed, x, kPlain, 0.5F, t.Gaussian(41, 67));
    device.Unrounded([&] { device.Gemm(1, x, kPlain, t.Gaussian(67, 37), kPlain, 0, t.Unset(131, 37)); });
    return t.Finish();
  };
  const Outcome exact = run(cpu_), found = run(*OpenEmulator(GpuMath::kBf16));
  cpu_.SetPrecision(Precision::kBf16);
  EXPECT_LT(Difference(run(cpu_), found), 1e-6);
  EXPECT_GT(Difference(exact, found), 1e-3);
}

TEST_F(Emulated, SpoilingResultsForTheSanitizerChangesNoBit) {
  for (const char* name : {"products_in_bf16", "attention"}) {
    const auto run = [&] {
      record_ = {};
      return TrialNamed(name).RunOn(*OpenEmulator(), {37, 131});
    };
    const Outcome usual = run();
    const int usual_calls = record_.calls;
    setenv("JEBENA_GPU_SPOIL_RESULTS", "1", 1);
    EXPECT_EQ(Difference(usual, run()), 0);
    unsetenv("JEBENA_GPU_SPOIL_RESULTS");
    EXPECT_GT(record_.calls, usual_calls);
  }
}

TEST_F(Emulated, NewWorkStartsWhileItIsBeingRecorded) {
  const auto gpu = OpenEmulator();
  gpu->AllowReplay(true);
  const DeviceMatrix sum(*gpu, 1, 1), term(*gpu, 1, 1);
  const auto started_early = [&](float value, int terms) {
    record_ = {};
    int calls = 0;
    gpu->Repeat([&] {
      gpu->Fill(value, term.view());
      for (int i = 0; i < terms; ++i) gpu->Add(static_cast<float>(i), term.view(), 1, sum.view());
      calls = record_.calls;
    });
    return calls;
  };
  EXPECT_GE(started_early(1, 100), 64);
  EXPECT_EQ(started_early(1, 100), 0);
  EXPECT_EQ(record_.graphs_made, 1);
  EXPECT_EQ(started_early(1, 101), 0);
  EXPECT_GE(started_early(2, 100), 64);
  Matrix found(1, 1);
  gpu->Download(sum.view(), found);
  gpu->Synchronize();
  EXPECT_EQ(found(0, 0), 5 * 4950 + 100);
}

TEST_F(Emulated, ADriverWithoutPoolsGivesTheSameBits) {
  const Outcome pooled = TrialNamed("products").RunOn(*OpenEmulator(), {263, 33});
  machine_.pools = false;
  EXPECT_EQ(Difference(pooled, TrialNamed("products").RunOn(*OpenEmulator(), {263, 33})), 0);
}

TEST_F(Emulated, RunningOutOfMemoryIsAnError) {
  machine_.memory = 300 << 20;
  const auto gpu = OpenEmulator();
  EXPECT_REFUSED(gpu->Allocate(100 << 20), "the GPU has 300 MB of 300 MB free, and 400 MB more are needed");
}

TEST(TrellisSchedule, CutsWhereAllPathsMeet) {
  // Three stretches of ten frames, each two states wide but at its ends.
  Trellis trellis{{}, std::vector<float>(58, -INFINITY)};
  for (int first = 0; first < 57; first += 19) {
    trellis.arcs.push_back({first, first + 1, 0, 0, 0});
    for (int s = first; s < first + 19; ++s)
      trellis.arcs.push_back({s, std::min(s + 2, first + 19), 0, 0, 0});
  }
  trellis.final_log_weights.back() = 0;
  EXPECT_EQ(gpu::TrellisSchedule(trellis).segments(), 3);
  trellis.final_log_weights[25] = 0;
  EXPECT_EQ(gpu::TrellisSchedule(trellis).segments(), 2);
  trellis.arcs.insert(trellis.arcs.begin(), {0, 20, 0, 0, 0});
  EXPECT_EQ(gpu::TrellisSchedule(trellis).segments(), 1);
}

}  // namespace
}  // namespace jebena
