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

struct HotKernel {
  std::string_view system, name;
  int least_threads = kFullGpu;
};

// A step of a recurrence has no more work at a time than its cells or states, and must have a thread for
// each.
constexpr HotKernel kHotKernels[] = {{"chain", "DenominatorLikelihoods"},
                                     {"chain", "DenominatorForward"},
                                     {"chain", "DenominatorBackward"},
                                     {"chain", "DenominatorPosteriors"},
                                     {"chain", "MomentTerms>"},
                                     {"chain", "GradientTerms>"},
                                     {"chain", "MapColumns>"},
                                     {"chain", "MapColumnsBackward>"},
                                     {"chain", "ApplyMask>"},
                                     {"chain", "AddScaled>"},
                                     {"chain", "PickRows>"},
                                     {"chain", "SquareTerm>"},
                                     {"chain", "RowLogSoftmax>"},
                                     {"chain", "RowLogSoftmaxBackward>"},
                                     {"chain", "SweepTrellis", 2 * 64 * 32},
                                     {"deepspeech", "PickRows>"},
                                     {"deepspeech", "ApplyFunction>"},
                                     {"deepspeech", "ApplyFunctionBackward>"},
                                     {"deepspeech", "DropAtRandom>"},
                                     {"deepspeech", "AddLabelPosteriors>"},
                                     {"deepspeech", "DescentStep>"},
                                     {"deepspeech", "LstmCells>", 16 * 512},
                                     {"deepspeech", "LstmCellsBackward>", 16 * 512},
                                     {"deepspeech", "SweepAcceptors", 2 * 16 * 77},
                                     {"wav2letter", "CombineRows>"},
                                     {"wav2letter", "PickRows>"},
                                     {"wav2letter", "AddLabelPosteriors>"},
                                     {"wav2letter", "DescentStep>"},
                                     {"wav2letter", "SweepAcceptors", 2 * 4 * 215},
                                     {"mdlstm", "PickRows>"},
                                     {"mdlstm", "PoolWindow>"},
                                     {"mdlstm", "PoolWindowBackward>"},
                                     {"mdlstm", "CombineRows>"},
                                     {"mdlstm", "MdlstmCells>", 4 * 3 * 60 * 30},
                                     {"mdlstm", "MdlstmCellsBackward>", 4 * 3 * 60 * 30}};

// Kernels also run on small things, such as a column of biases.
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
  for (const HotKernel& kernel : kHotKernels) {
    if (kernel.system != GetParam().name) continue;
    EXPECT_GE(MedianThreads(record_.launches, kernel.name), kernel.least_threads) << kernel.name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Trainings, ::testing::ValuesIn(Systems().begin(), Systems().end()),
                         [](const auto& info) { return info.param.name; });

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
