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
      "RowLogSoftmax>", "RowLogSoftmaxBackward>"}},
    {"deepspeech",
     {"GatherBlocks", "ApplyFormula>", "ApplyFormulaBackward>", "DropAtRandom>", "LstmCells>",
      "LstmCellsBackward>", "FrameMatrices>", "JoinStretches>", "SplitStretches>", "AddLabelPosteriors>",
      "DescentStep>"}},
    {"wav2letter",
     {"CombineRows>", "GatherBlocks", "FrameMatrices>", "JoinStretches>", "SplitStretches>",
      "AddLabelPosteriors>", "CountArcs>", "DescentStep>"}},
    {"conformer",
     {"ApplyFormula>", "ApplyFormulaBackward>", "FilterWindow>", "FilterTerms>", "StandardizeRow>"}},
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

TEST_F(Emulated, AChainJobHasTheSameBitsWithAndWithoutGraphs) {
  const std::vector<double> replayed = Systems()[0].Losses(*OpenEmulator());
  EXPECT_GT(std::exchange(record_.graphs_made, 0), 0);
  machine_.memory = 300 << 20;
  EXPECT_EQ(Systems()[0].Losses(*OpenEmulator()), replayed);
  EXPECT_EQ(record_.graphs_made, 0);
}

TEST_F(Emulated, ASettledChainStepMakesNoGraphAndFewCalls) {
  machine_.skips_work = true;
  const auto gpu = OpenEmulator();
  const auto training = Systems()[0].start(*gpu, Size::kBenchmark);
  int step = 0;
  while (step < 16) training->Step(step++);
  record_ = {};
  while (step < 24) training->Step(step++);
  EXPECT_EQ(record_.graphs_made, 0);
  EXPECT_LE(record_.calls / 8, 130);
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
