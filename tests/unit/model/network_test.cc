#include "base/files.h"
#include "device/cpu/cpu_device.h"
#include "layers/config_line.h"
#include "model/edit.h"
#include "model/inference.h"
#include "model/model.h"
#include "support/networks.h"
#include "table/table.h"

namespace jebena {
namespace {

TEST(Descriptor, HasANormalForm) {
  EXPECT_EQ(Descriptor::Parse("Offset(Append(Scale(2,a), Sum(b, Offset(c,-1)), ReplaceIndex(i,t,0)), 1)")
                .ToString(),
            "Append(Offset(Scale(2, a), 1), Sum(Offset(b, 1), c), ReplaceIndex(i, t, 0))");
  EXPECT_EQ(Descriptor::Parse("Offset(IfDefined(a), -3)").ToString(), "IfDefined(Offset(a, -3))");
  EXPECT_REFUSED(Descriptor::Parse("Round(a, 10)"), "Round() is not supported");
  EXPECT_REFUSED(Descriptor::Parse("Append(a, b"), "expected ')'");
  EXPECT_REFUSED(Descriptor::Parse("Offset(a, 2000000000)"), "too large");
}

TEST(Descriptor, RandomTextIsRefusedOrPrintsBack) {
  const std::vector<std::string> pieces = {"Append(a,", "Sum(b,", "Offset(", "Scale(0.5,", "a",
                                           "b)",        ",-1)",   ")",       " "};
  Random random(1, "descriptors");
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (int i = random.Between(1, 6); i > 0; --i) text += pieces[random.Below(pieces.size())];
    std::optional<Descriptor> parsed;
    try {
      parsed = Descriptor::Parse(text);
    } catch (const Error&) {
      continue;
    }
    ++accepted;
    EXPECT_EQ(Descriptor::Parse(parsed->ToString()), *parsed) << text;
  }
  EXPECT_GT(accepted, 100);
}

TEST(ConfigLine, ValuesRunToTheNextKey) {
  ConfigLine line("node  input=Append(a, b)\tfile='x = y' empty= dim=3 # note=1");
  EXPECT_EQ(line.Need<std::string>("input"), "Append(a, b)");
  EXPECT_EQ(line.Need<std::string>("file"), "x = y");
  EXPECT_EQ(line.Need<std::string>("empty"), "");
  EXPECT_REFUSED(line.RefuseLeftovers(), "dim=");
  EXPECT_REFUSED(ConfigLine("node a=1 a=2"), "twice");
  EXPECT_EQ(ConfigLine("component max-change=1 max-change=2").Need<int>("max-change"), 1);
  EXPECT_REFUSED(ConfigLine("node stray a=1"), "expected key=value");
}

TEST(Network, ConfigErrorsNameTheirCause) {
  const auto with = [](const std::string& type, const std::string& input) {
    return NetworkFrom("input-node name=input dim=3\n" + Layer("a", type, input) +
                       "output-node name=output input=a\n");
  };
  EXPECT_REFUSED(with("PnormComponent dim=3", "input"), "line 2: the component type 'PnormComponent'");
  EXPECT_REFUSED(with("NoOpComponent dim=3 colour=red", "input"), "colour=");
  EXPECT_REFUSED(with("NoOpComponent dim=4", "input"), "dimension 3, but 'a' takes 4");
  EXPECT_REFUSED(with("NoOpComponent dim=3", "inptu"), "no node 'inptu'");
  EXPECT_REFUSED(with("NoOpComponent dim=3", "Offset(a, -1)"), "depends on itself");
  EXPECT_REFUSED(with("NoOpComponent dim=3", "IfDefined(Offset(a, -1))"), "only within Kaldi's LSTM");
  EXPECT_REFUSED(with("BackpropTruncationComponent dim=3", "input"), "only within Kaldi's LSTM");
  EXPECT_REFUSED(with("LstmNonlinearityComponent cell-dim=3", "Append(input, input, input, input, input)"),
                 "'a' is part of a recurrence that is not supported");
}

TEST(Network, FilesRoundTripAndSurviveDamage) {
  const Network network = NetworkFrom(SmallTdnnfConfig(3));
  EXPECT_EQ(ReachOf(network.Shapes()).context.left, 5);
  EXPECT_EQ(ReachOf(network.Shapes()).context.right, 5);
  for (const bool binary : {true, false}) {
    const std::string bytes = Encoded(network, binary);
    EXPECT_EQ(Encoded(Decoded<Network>(bytes, binary), binary), bytes);
  }
  ExpectSurvivesDamage(network, 100);
}

TEST(Network, IsNotSavedWithANan) {
  Network network = NetworkFrom(SmallTdnnfConfig(3));
  network.components[0].parameters[0].values(1, 1) = NAN;
  EXPECT_REFUSED(Encoded(network, true), "'a1': a parameter is not finite");
}

TEST(Network, AveragesParametersAndPoolsStatistics) {
  const ScratchFolder folder;
  const std::string config =
      "input-node name=input dim=1\n" + Layer("a", "LinearComponent input-dim=1 output-dim=1", "input") +
      Layer("b", "BatchNormComponent dim=1", "a") + "output-node name=output input=b\n";
  // The second batch norm has seen 1 and 3, and the first 5 twice as often.
  for (const auto& [name, weight, count, mean, variance] :
       {std::tuple{"1", 2.0F, 2, 5.0F, 0.0F}, {"2", 6.0F, 2, 2.0F, 1.0F}}) {
    Network network = NetworkFrom(config);
    network.components[0].parameters[0].values(0, 0) = weight;
    network.components[1].statistics[0].Add(count, std::vector{mean}, std::vector{variance});
    WriteObject(folder / name, network);
  }
  const Network average = AverageNetworks({folder / "1", folder / "2"}, {2, 1});
  EXPECT_FLOAT_EQ(average.components[0].parameters[0].values(0, 0), 10.0F / 3);
  const auto& norm = average.components[1].statistics[0];
  EXPECT_FLOAT_EQ(norm.mean[0], 4);
  EXPECT_FLOAT_EQ(norm.second[0], (4 * 1 + 9 + 1) / 6.0F);

  WriteObject(folder / "other", NetworkFrom(SmallTdnnfConfig(3)));
  EXPECT_REFUSED(AverageNetworks({folder / "1", folder / "other"}, {}), "different nodes");
}

TEST(Network, KeepsTheRulesOfItsOwnLayersAndTheBytesOfFrozenOnes) {
  const ScratchFolder folder;
  Network network = NetworkFrom("input-node name=input dim=8\n" +
                                Layer("a", "ConformerComponent dim=8 kernel=3 max-change=0.5", "input") +
                                Layer("b", "SequenceLstmComponent input-dim=8 dim=2", "a") +
                                "output-node name=output input=b\n");
  EditOptions edit;
  edit.edits = "set-learning-rate-factor name=b learning-rate-factor=0; set-learning-rate learning-rate=0.25";
  edit.Apply(network);
  WriteObject(folder / "net", network, false);
  const Network average = AverageNetworks({folder / "net", folder / "net", folder / "net"}, {});
  EXPECT_EQ(average.components[0].parameters.back().rules,
            (Parameter::Rules{.rate = 0.25F, .max_change = 0.5F}));
  EXPECT_EQ(average.components[1].parameters[0].values,
            ReadNetwork(folder / "net").components[1].parameters[0].values);
  ExpectSurvivesDamage(network, 200);
}

TEST(KaldiModel, IsRewrittenToTheByte) {
  SKIP_WITHOUT_SHARED();
  const std::string file = Fixture("chain/final.mdl");
  EXPECT_TRUE(Encoded(ReadAcousticModel(file), true) == ReadFile(file).substr(2));
}

TEST(KaldiModel, GivesKaldisOutput) {
  SKIP_WITHOUT_SHARED();
  CpuDevice device(1);
  Inference computer(device, ReadNetwork(Fixture("chain/final.mdl")), {}, {.frame_subsampling_factor = 3});
  RandomAccessReader<Matrix> expected("ark:" + Fixture("chain/output.ark"));
  for (const auto& [key, features] : SequentialReader<Matrix>("ark:" + Fixture("chain/input.ark"))) {
    EXPECT_LT(MaxDifference(computer.Compute(features), expected.At(key)), 1e-3) << key;
  }
}

}  // namespace
}  // namespace jebena
