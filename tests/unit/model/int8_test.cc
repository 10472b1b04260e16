#include "engine/int8.h"

#include "device/cpu/cpu_device.h"
#include "model/inference.h"
#include "support/networks.h"

namespace jebena {
namespace {

// Kaldi's components and our own, with a bias and without.
Network NetworkForBytes() {
  return NetworkFrom(
      "input-node name=input dim=70\n" +
      Layer("first", "NaturalGradientAffineComponent input-dim=70 output-dim=72", "input") +
      Layer("spliced", "TdnnComponent input-dim=72 output-dim=72 time-offsets=-1,0,2", "first") +
      Layer("linear", "LinearComponent input-dim=72 output-dim=66", "spliced") +
      Layer("block", "TransformerComponent dim=66 heads=2 width=64", "linear") +
      Layer("lstm", "SequenceLstmComponent input-dim=66 dim=20", "block") +
      "output-node name=output input=lstm\n");
}

Network ThroughFile(const Network& network, bool binary) {
  std::stringbuf bytes(Encoded(network, binary));
  Reader in(&bytes, binary);
  return Network::Read(in);
}

TEST(Int8Network, TakesTheLargeProductsButNotThoseOfFeaturesAndStaysNear) {
  Network network = NetworkForBytes();
  Random random(1, "int8");
  const Matrix features = GaussianMatrix(31, 70, random);
  const auto output_of = [&](const Network& some) {
    CpuDevice device(2);
    return Inference(device, some, {}, {.whole_sequences = true}).Compute(features);
  };
  const Matrix exact = output_of(network);
  const size_t floats_bytes = Encoded(network, true).size();
  ChooseInt8(network.Compile());
  for (const Component& component : network.components)
    EXPECT_EQ(std::ranges::any_of(component.parameters, &Parameter::int8),
              component.name != "first" && component.name != "lstm")
        << component.name;
  EXPECT_LT(Encoded(network, true).size(), floats_bytes / 2);

  const Network stored = ThroughFile(network, true);
  EXPECT_EQ(Encoded(ThroughFile(stored, true), true).size(), Encoded(stored, true).size());
  const double difference = MaxDifference(output_of(stored), exact);
  EXPECT_TRUE(difference > 1e-4 && difference < 0.05) << difference;
  EXPECT_LT(MaxDifference(output_of(ThroughFile(network, false)), exact), 1e-4);
}

TEST(Int8Network, SurvivesDamage) {
  Network network = NetworkFrom(
      "input-node name=input dim=3\n" + Layer("a", "LinearComponent input-dim=3 output-dim=2", "input") +
      Layer("b", "SequenceLstmComponent input-dim=2 dim=2", "a") + "output-node name=output input=b\n");
  for (Component& component : network.components) component.parameters[0].int8 = true;
  ExpectSurvivesDamage(network, 600);
  // An LSTM cannot use bytes, whatever a file says.
  CpuDevice device(1);
  EXPECT_EQ(Inference(device, ThroughFile(network, true), {}, {.whole_sequences = true})
                .Compute(Matrix(4, 3))
                .rows(),
            4);
}

}  // namespace
}  // namespace jebena
