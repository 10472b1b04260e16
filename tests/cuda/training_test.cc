#include <map>

#include "cuda/check/systems.h"
#include "cuda/emulated.h"

namespace jebena {
namespace {

class Trainings : public Emulated, public ::testing::WithParamInterface<System> {};

TEST_P(Trainings, FollowTheCpusLossForTwentySteps) {
  const std::vector<double> expected = GetParam().Losses(cpu_), losses = GetParam().Losses(*OpenEmulator());
  EXPECT_THAT(losses, ::testing::Pointwise(::testing::DoubleNear(kLossTolerance), expected));
  // The last four steps are on the batches of the first four.
  for (int step = 0; step < 4; ++step)
    EXPECT_LT(losses[kComparedSteps - 4 + step], losses[step] - 100 * kLossTolerance);
  machine_.order = emulator::Order::kShuffled;
  EXPECT_EQ(GetParam().Losses(*OpenEmulator()), losses);
}

TEST_P(Trainings, StayNearTheCpusLossFromTheUsualStartAndInBf16) {
  const std::vector<double> expected = GetParam().Losses(cpu_, Size::kSmallAsUsual);
  for (const auto& [math, share] :
       {std::pair{GpuMath::kFp32, kToleranceAsUsual}, {GpuMath::kBf16, kToleranceInBf16}}) {
    EXPECT_THAT(GetParam().Losses(*OpenEmulator(math), Size::kSmallAsUsual),
                ::testing::Pointwise(::testing::DoubleNear(share * std::abs(expected[0])), expected));
  }
}

// The small batches of letters differ in their lengths, so one is given again and again.
TEST_P(Trainings, HaveTheSameBitsWithAndWithoutGraphs) {
  const auto losses = [&](GpuMath math, int64_t memory) {
    machine_.memory = memory;
    record_ = {};
    const auto gpu = OpenEmulator(math);
    const auto training = GetParam().start(*gpu, Size::kSmallAsUsual);
    std::vector<double> all;
    for (int step = 0; step < 4; ++step) all.push_back(training->Step(4 * step));
    EXPECT_EQ(record_.graphs_made > 0, memory > 300 << 20);
    return all;
  };
  machine_.order = emulator::Order::kShuffled;
  for (const GpuMath math : {GpuMath::kFp32, GpuMath::kBf16})
    EXPECT_EQ(losses(math, 2000 << 20), losses(math, 300 << 20));
}

TEST_P(Trainings, MoveBetweenTheDevicesThroughCheckpoints) {
  const std::vector<double> expected = GetParam().Losses(cpu_);
  const auto gpu = OpenEmulator();
  std::stringbuf checkpoint;
  for (int step = 0; step < 8;) {
    const auto training = GetParam().start(step % 4 == 0 ? *gpu : cpu_, Size::kSmall);
    Reader in(&checkpoint, true);
    if (step > 0) training->Restore(in);
    for (const int end = step + 2; step < end; ++step)
      EXPECT_NEAR(training->Step(step), expected[step], kLossTolerance);
    Writer out(&checkpoint, true);
    training->Save(out);
  }
}

// A block for each of the 132 multiprocessors of the largest GPU that is built for.
constexpr int kFullGpu = 132 * 256;

// By the ends of their names. The chain numerator's sweep is not among them: all of its arcs together are
// fewer than that.
const std::map<std::string, std::vector<std::string>> kHotKernels = {
    {"chain",
     {"DenominatorLikelihoods", "DenominatorFrame", "DenominatorPosteriors", "MomentTerms>", "GradientTerms>",
      "MapColumns>", "MapColumnsBackward>", "ApplyMask>", "AddScaled>", "GatherBlocks", "SquareTerm>",
      "RowLogSoftmax<256> >", "RowLogSoftmaxBackward<256> >"}},
    {"deepspeech",
     {"GatherBlocks", "ApplyFormula>", "ApplyFormulaBackward>", "DropAtRandom>", "LstmCells>",
      "LstmCellsBackward>", "FrameMatrices>", "JoinStretches>", "SplitStretches>", "AddLabelPosteriors>",
      "DescentStep>"}},
    {"wav2letter",
     {"CombineRows>", "GatherBlocks", "FrameMatrices>", "JoinStretches>", "SplitStretches>",
      "AddLabelPosteriors>", "CountArcs>", "DescentStep>"}},
    {"conformer",
     {"ApplyFormula>", "ApplyFormulaBackward>", "FilterWindow>", "FilterTerms>", "RowLayerNorm>"}},
    {"transformer", {"ApplyFormula>", "RowSoftmax>", "RowLayerNorm>", "DescentStep>"}},
    {"mdlstm",
     {"GatherBlocks", "PoolWindow>", "PoolWindowBackward>", "CombineRows>", "MdlstmCells>",
      "MdlstmCellsBackward>", "FrameMatrices>", "JoinStretches>", "SplitStretches>", "AddLabelPosteriors>"}}};

// Kernels also run on small things, such as a column of biases or the corner of an image.
int64_t MedianThreads(const std::vector<emulator::Launch>& launches, std::string_view kernel) {
  std::vector<int64_t> threads;
  for (const emulator::Launch& launch : launches) {
    if (launch.kernel.ends_with(kernel)) threads.push_back(launch.threads);
  }
  std::ranges::sort(threads);
  return threads.empty() ? 0 : threads[threads.size() / 2];
}

TEST_P(Trainings, FillTheGpuAndWaitForItTwiceAtTheSizeOfTheirBenchmark) {
  machine_.skips_work = true;
  const auto gpu = OpenEmulator();
  const auto training = GetParam().start(*gpu, Size::kBenchmark);
  // The first step also starts the natural gradient, and pins the host's buffers.
  training->Step(0);
  for (int step = 1; step < 3; ++step) {
    record_ = {.lists_launches = true};
    EXPECT_TRUE(std::isfinite(training->Step(step)));
    EXPECT_EQ(record_.waits, 2);
  }
  for (const std::string& kernel : kHotKernels.at(GetParam().name))
    EXPECT_GE(MedianThreads(record_.launches, kernel), kFullGpu) << kernel;
  EXPECT_EQ(MedianThreads(record_.launches, "SweepAcceptors"), 0);
}

INSTANTIATE_TEST_SUITE_P(All, Trainings, ::testing::ValuesIn(Systems().begin(), Systems().end()),
                         [](const auto& info) { return info.param.name; });

TEST_F(Emulated, ASettledStepAllocatesNothingAndMakesFewCalls) {
  machine_.skips_work = true;
  for (const std::string_view name : {"chain", "deepspeech", "transformer"}) {
    for (const GpuMath math : {GpuMath::kFp32, GpuMath::kBf16}) {
      const auto gpu = OpenEmulator(math);
      const auto training = std::ranges::find(Systems(), name, &System::name)->start(*gpu, Size::kBenchmark);
      // The natural gradient has a few kinds of step.
      const int settled = name == "chain" ? 24 : 3;
      for (int step = 0; step < settled + (name == "chain" ? 8 : 2); ++step) {
        record_ = {};
        training->Step(step);
        if (step < settled) continue;
        SCOPED_TRACE(fmt::format("{}, step {}", name, step));
        EXPECT_EQ(record_.allocations, 0);
        EXPECT_EQ(record_.graphs_made, 0);
        EXPECT_LE(record_.calls, 30);
        EXPECT_EQ(record_.waits, 2);
      }
    }
  }
}

// As a worker's jobs do.
TEST_F(Emulated, ASecondTrainingFindsTheMemoryAndTheGraphsOfTheFirst) {
  const auto gpu = OpenEmulator();
  gpu->KeepMemory();
  const std::vector<double> first = Systems()[0].Losses(*gpu);
  Systems()[0].Losses(*gpu);
  record_ = {};
  EXPECT_EQ(Systems()[0].Losses(*gpu), first);
  EXPECT_EQ(record_.graphs_made, 0);
  EXPECT_EQ(record_.allocations, 0);
}

TEST_F(Emulated, AChainJobRecomputesToFitTheGpuOrRefuses) {
  machine_.skips_work = true;
  const auto peak_with = [&](int64_t memory) {
    machine_.memory = memory;
    record_ = {};
    const auto gpu = OpenEmulator();
    Systems()[0].start(*gpu, Size::kBenchmark)->Step(0);
    return record_.peak_bytes;
  };
  constexpr int64_t kTooLittleForAll = 850 << 20;
  EXPECT_GT(peak_with(int64_t{16} << 30), kTooLittleForAll);
  EXPECT_LE(peak_with(kTooLittleForAll), kTooLittleForAll);
  EXPECT_REFUSED(peak_with(640 << 20), "even with recomputation, but the GPU's free memory is 600 MB");
}

}  // namespace
}  // namespace jebena
