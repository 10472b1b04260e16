// Networks over whole sequences. tests/interop/pytorch.bats compares their layers with PyTorch's.

#include <numeric>

#include "base/text.h"
#include "device/cpu/cpu_device.h"
#include "engine/plan.h"
#include "model/arch.h"
#include "model/edit.h"
#include "model/inference.h"
#include "model/xconfig.h"
#include "support/networks.h"
#include "support/passes.h"

namespace jebena {
namespace {

constexpr int kFeatures = 12;

Network SequenceNetwork(const std::string& layers) {
  const ScratchFolder folder;
  const std::string text =
      fmt::format("input name=input dim={}\n{}\noutput name=output\n", kFeatures, layers);
  Network network;
  network.AddConfigText(ExpandXconfig(folder.Put("xconfig", text)).final_config, 1);
  return network;
}

Network ArchNetwork(const std::string& text) {
  const ScratchFolder folder;
  Network network;
  network.AddConfigText(ExpandArch(folder.Put("net.arch", text), kFeatures, 5), 1);
  return network;
}

// Smooth, so that finite differences in single precision mean something.
constexpr const char* kSmoothLayers = R"(
conv-layer name=a dim=3 height=6 kernel=4 stride=2 height-kernel=3 height-stride=2 activation=tanh
conv-layer name=b dim=5 height=3 kernel=3 dilation=2 activation=glu weight-norm=true
pool-layer name=c height=3 kernel=3 stride=1 padding=1 average=true
lstm-layer name=d dim=51 bidirectional=true layer-norm=true
affine-layer name=e dim=15 input=Append(-2,0,30)
dense-layer name=f dim=7 activation=sigmoid input=Sum(e,Offset(c,1))
)";

std::vector<Matrix> SomeSequences(const std::vector<int>& lengths) {
  Random random(1, "sequences");
  std::vector<Matrix> sequences;
  for (const int length : lengths) sequences.push_back(GaussianMatrix(length, kFeatures, random));
  return sequences;
}

void ExpectFiniteDifferencesAgree(const Network& network) {
  CpuDevice device(1);
  const std::vector<Matrix> sequences = SomeSequences({13, 8, 1});
  const SquaresPass pass = SquaresPass(device, network, sequences);
  for (size_t i = 0; i < network.components.size(); ++i) {
    if (!network.components[i].is_trainable()) continue;
    const std::span<const float> gradient = pass.gradients[i].values();
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto loss_at = [&](double step) {
      Network moved = network;
      const std::span<float> parameters = WeightsOf(moved, i).values.values();
      for (size_t k = 0; k < gradient.size(); ++k)
        parameters[k] += static_cast<float>(step * gradient[k] / norm);
      double loss = 0;
      for (const Matrix& output : SquaresPass(device, moved, sequences).outputs) {
        for (const double value : output.values()) loss += value * value / 2;
      }
      return loss;
    };
    EXPECT_NEAR((loss_at(0.003) - loss_at(-0.003)) / 0.006, norm, 0.005 * norm) << network.components[i].name;
  }
}

TEST(Sequences, GradientsAgreeWithFiniteDifferences) {
  ExpectFiniteDifferencesAgree(SequenceNetwork(kSmoothLayers));
  ExpectFiniteDifferencesAgree(
      SequenceNetwork("dense-layer name=a dim=20 activation=tanh batch-norm=true dropout-proportion=0.3\n"
                      "band-mask-layer name=b frequency-width=6 frequency-masks=1 time-width=3 time-masks=1\n"
                      "spec-augment-layer name=c time-mask-max-frames=2\ndense-layer name=d dim=4"));
}

// Its products are cut into slices of the depth, and its units into tasks whose width depends on the threads.
TEST(Sequences, AWideLstmIsTheSameHoweverItIsCut) {
  const Network network = SequenceNetwork("lstm-layer name=a dim=331");
  ExpectFiniteDifferencesAgree(network);
  const std::vector<Matrix> sequences = SomeSequences({5, 4, 4, 4, 3, 3, 3, 2});
  CpuDevice plain(1);
  const SquaresPass expected = SquaresPass(plain, network, sequences);
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    CpuDevice one(1, kernels), three(3, kernels);
    const SquaresPass pass = SquaresPass(one, network, sequences);
    EXPECT_TRUE(SquaresPass(three, network, sequences).gradients == pass.gradients)
        << kernels.instruction_set;
    EXPECT_LT(MaxDifference(pass.outputs[0], expected.outputs[0]), 1e-5) << kernels.instruction_set;
  }
}

TEST(Sequences, ABatchIsItsSequencesOneByOneOnEveryInstructionSet) {
  const Network network = SequenceNetwork(kSmoothLayers);
  std::vector<int> lengths(101, 3);  // More than the rows of one strip.
  std::ranges::copy(std::vector{40, 33, 33, 10}, lengths.begin());
  const std::vector<Matrix> sequences = SomeSequences(lengths);
  CpuDevice plain(1);
  Network sum = network;
  ScaleNetwork(0, sum);
  std::vector<Matrix> outputs;
  for (const Matrix& sequence : sequences) {
    const SquaresPass alone = SquaresPass(plain, network, {&sequence, 1});
    EXPECT_EQ(outputs.emplace_back(alone.outputs[0]).rows(), OutputFrames(network.Shapes(), sequence.rows()));
    for (size_t i = 0; i < alone.gradients.size(); ++i) {
      if (!alone.gradients[i].empty()) plain.Add(1, alone.gradients[i], 1, WeightsOf(sum, i).values);
    }
  }
  for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
    CpuDevice one(1, kernels), three(3, kernels);
    const SquaresPass batch = SquaresPass(three, network, sequences);
    EXPECT_TRUE(SquaresPass(one, network, sequences).gradients == batch.gradients);
    for (size_t n = 0; n < outputs.size(); ++n) EXPECT_LT(MaxDifference(batch.outputs[n], outputs[n]), 1e-5);
    for (size_t i = 0; i < batch.gradients.size(); ++i) {
      if (batch.gradients[i].empty()) continue;
      EXPECT_LT(MaxDifference(batch.gradients[i], WeightsOf(sum, i).values), 1e-3) << kernels.instruction_set;
    }
  }
}

// A stride over a height of one changes nothing, but that the plain product is used.
TEST(Sequences, WinogradAgreesWithThePlainConvolution) {
  CpuDevice device(2);
  const std::vector<Matrix> sequences = SomeSequences({41, 40, 23, 14});
  for (const char* shape :
       {"kernel=3", "kernel=8 weight-norm=true", "kernel=13 padding=0", "kernel=5 padding=9"}) {
    const auto network = [&](int stride) {
      return SequenceNetwork(fmt::format(
          "dense-layer name=a dim=35\nconv-layer name=b dim=33 {} height-stride={}\n", shape, stride));
    };
    Network fast = network(1), plain = network(2);
    for (Network* one : {&fast, &plain})
      WeightsOf(*one, 1).values(0, 35 * one->components[1].settings.Int("kernel")) = 2;
    const auto products = [](const Network& one) {
      return MakePlan(one.Shapes(), WholeSequences(Mode::kInference, {40})).steps[1].needs.products;
    };
    ASSERT_EQ(2 * products(fast), products(plain));
    const SquaresPass a = SquaresPass(device, fast, sequences), b = SquaresPass(device, plain, sequences);
    for (size_t n = 0; n < sequences.size(); ++n)
      EXPECT_LT(MaxDifference(a.outputs[n], b.outputs[n]), 5e-5) << shape;
    for (const int i : {0, 1}) EXPECT_LT(MaxDifference(a.gradients[i], b.gradients[i]), 2e-3) << shape;
  }
  ExpectFiniteDifferencesAgree(
      SequenceNetwork("dense-layer name=a dim=96\nconv-layer name=b dim=32 height=3 kernel=6"));
}

TEST(Sequences, OffsetsReadZerosBeyondTheEnds) {
  CpuDevice device(1);
  const std::vector<Matrix> sequences = SomeSequences({5, 2});
  const SquaresPass pass =
      SquaresPass(device, SequenceNetwork("no-op-component name=a input=Append(-1,2)"), sequences);
  for (size_t n = 0; n < sequences.size(); ++n) {
    for (int t = 0, frames = sequences[n].rows(); t < frames; ++t) {
      EXPECT_EQ(pass.outputs[n](t, 0), t >= 1 ? sequences[n](t - 1, 0) : 0);
      EXPECT_EQ(pass.outputs[n](t, kFeatures), t + 2 < frames ? sequences[n](t + 2, 0) : 0);
    }
  }
}

TEST(Sequences, RecomputationChangesNoBit) {
  CpuDevice device(1);
  std::string layers = kSmoothLayers;
  for (int i = 0; i < 6; ++i)
    layers += fmt::format("conv-layer name=g{} dim=90 kernel={} activation=relu dropout-proportion=0.2\n", i,
                          2 + i % 2);
  const Network network = SequenceNetwork(layers);
  const std::vector<Matrix> sequences = SomeSequences({2000, 1401});
  const SquaresPass full = SquaresPass(device, network, sequences),
                    least = SquaresPass(device, network, sequences, 0);
  EXPECT_LT(least.arena_floats, 0.8 * full.arena_floats);
  EXPECT_TRUE(least.gradients == full.gradients);
}

TEST(Sequences, MasksZeroTheirShares) {
  CpuDevice device(1);
  std::vector<Matrix> ones(300, Matrix(100, kFeatures, std::vector<float>(size_t{100} * kFeatures, 1)));
  const auto zeroed_share = [&](const Network& network, float kept) {
    const SquaresPass pass = SquaresPass(device, network, ones);
    EXPECT_FALSE(SquaresPass(device, network, ones, SIZE_MAX, 1).outputs == pass.outputs);
    EXPECT_EQ(Inference(device, network, {}, {.whole_sequences = true}).Compute(ones[0]), ones[0]);
    double zeros = 0;
    for (const Matrix& output : pass.outputs) {
      EXPECT_THAT(output.values(), testing::Each(testing::AnyOf(0.0F, kept)));
      zeros += static_cast<double>(std::ranges::count(output.values(), 0.0F));
    }
    return zeros / (300 * 100 * kFeatures);
  };
  EXPECT_NEAR(
      zeroed_share(NetworkFrom("input-node name=input dim=12\noutput-node name=output input=a\n" +
                               Layer("a", "ElementDropoutComponent dim=12 dropout-proportion=0.2", "input")),
                   1.25F),
      0.2, 0.003);
  EXPECT_NEAR(zeroed_share(SequenceNetwork("spec-augment-layer name=a time-zeroed-proportion=0"), 1), 0.25,
              0.03);
  EXPECT_NEAR(
      zeroed_share(SequenceNetwork("spec-augment-layer name=a freq-max-proportion=0 time-mask-max-frames=5"),
                   1),
      0.2, 0.02);
  EXPECT_NEAR(zeroed_share(SequenceNetwork("band-mask-layer name=a frequency-width=6 frequency-masks=1"), 1),
              0.25, 0.03);
  EXPECT_NEAR(
      zeroed_share(SequenceNetwork("band-mask-layer name=a time-width=80 time-share=0.4 time-masks=1"), 1),
      0.2, 0.02);
}

TEST(Sequences, NetworksSurviveFilesAndDamage) {
  const Network network = SequenceNetwork(
      "spec-augment-layer name=s\nband-mask-layer name=m\nconv-layer name=a dim=2 kernel=2 activation=glu "
      "weight-norm=true\n"
      "pool-layer name=p kernel=2\nlstm-layer name=b dim=2 layer-norm=true dropout-proportion=0.1\n"
      "dense-layer name=c dim=2 activation=clipped-relu");
  for (const bool binary : {true, false})
    EXPECT_EQ(Encoded(Decoded<Network>(Encoded(network, binary), binary), binary), Encoded(network, binary));
  ExpectSurvivesDamage(network, 400);
  std::string text = Encoded(network, false);
  text.replace(text.find("<Version> 1"), 11, "<Version> 3");
  EXPECT_REFUSED(Decoded<Network>(text, false), "version 3");
}

TEST(Sequences, RefusesWhatCannotRun) {
  const Network network = SequenceNetwork("conv-layer name=a dim=2 kernel=5 padding=0");
  EXPECT_EQ(OutputFrames(network.Shapes(), 4), 0);
  EXPECT_REFUSED(MakePlan(network.Shapes(), WholeSequences(Mode::kTraining, {9, 4})),
                 "4 frames are too few for 'a.conv'");
  EXPECT_REFUSED(MakePlan(SequenceNetwork("pool-layer name=a kernel=2").Shapes(),
                          {Mode::kTraining, {"output"}, 0, 3, {9}}),
                 "every 2 frames, which does not fit");
  EXPECT_REFUSED(
      OutputFrames(
          SequenceNetwork("pool-layer name=a kernel=2\nno-op-component name=b input=Sum(a,input)").Shapes(),
          8),
      "different lengths");
  EXPECT_REFUSED(SequenceNetwork("conv-layer name=a dim=2 kernel=0"), "kernel is 0");
  EXPECT_REFUSED(SequenceNetwork("dense-layer name=a dim=2 activation=mish"), "mish");
}

constexpr const char* kArch =
    "# A comment.\nSAUG 80 3 1 10 1.0 1\nV -1 1 NFEAT 0\nWN 3 C NFEAT 8 4 2 -1\nGLU 2\nBN 4 2\nDO 0.1\nM 2 1 "
    "2 1\n"
    "RO 2 0 3 1\nLSTM 4 3 2 1 0.1\nLN 2\nL 6 NLABEL\n";

TEST(Arch, ReadsLayersAndNamesWhatIsWrong) {
  EXPECT_EQ(OutputFrames(ArchNetwork(kArch).Shapes(), 101), 25);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"V -1 1 NFEAT 0\n\nTDS 10 21 80", "line 3: the layer"},
           {"C NFEAT 5 3 1", "axis 2 has 1"},
           {"L NFEAT NLABEL", "axis 0 is time"},
           {"V -1 1 7 0", "does not fit frames of 12"},
           {"V NFEAT -1 1 0", "mixes frames"},
           {"RO 1 0 2 3\nL NFEAT 4", "there are 5 labels"},
           {"R 1", "R takes 0 arguments"},
           {"# Nothing.", "no layers"}}) {
    const std::string& arch = text;
    EXPECT_REFUSED(ArchNetwork(arch), message);
  }
}

TEST(Arch, SurvivesDamage) {
  Random random(1, "arch");
  const std::vector<std::string> words = {"-1",         "0", "1",  "2", "3",  "7",  "-2",
                                          "2147483647", "x", "\n", "",  "WN", "0.5"};
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> parts = Split(kArch, " ");
    parts[random.Below(parts.size())] = words[random.Below(words.size())];
    try {
      EXPECT_GE(OutputFrames(ArchNetwork(Join(parts, " ")).Shapes(), 50), 0);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(290)));
}

}  // namespace
}  // namespace jebena
