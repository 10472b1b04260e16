#include "model/xconfig.h"

#include "base/files.h"
#include "base/text.h"
#include "support/support.h"

namespace jebena {
namespace {

ExpandedXconfig ExpandLayers(const std::string& layers) {
  const ScratchFolder folder;
  return ExpandXconfig(folder.Put("net", "input dim=4 name=input\n" + layers + "\noutput name=output\n"));
}

std::vector<std::string> ConfigWords(const std::string& config) {
  return SplitWords(config.substr(config.find("input-node")));
}

TEST(Xconfig, ExpandsAsKaldiDoes) {
  SKIP_WITHOUT_SHARED();
  for (const auto& [xconfig, config] : std::vector<std::pair<std::string, std::string>>{
           {"kaldi-fixtures/chain/network", "kaldi-fixtures/chain/final"},
           {"bench/chain/tdnn", "bench/chain/tdnn"},
           {"bench/chain/tdnnf", "bench/chain/tdnnf"}}) {
    EXPECT_EQ(ConfigWords(ExpandXconfig(SharedPath(xconfig + ".xconfig")).final_config),
              ConfigWords(ReadFile(SharedPath(config + ".config"))));
  }
}

TEST(Xconfig, ResolvesDescriptors) {
  const std::string config = ExpandLayers(
                                 "relu-layer name=a dim=3  # A comment.\n"
                                 "no-op-component input=Append(-1, 0, [-2], Sum(Scale(0.5,a@2), a.affine), "
                                 "ReplaceIndex(input,t,0)) name=b")
                                 .final_config;
  EXPECT_THAT(config, testing::HasSubstr("name=b type=NoOpComponent dim=17\n"));
  EXPECT_THAT(config, testing::HasSubstr("input=Append(Offset(a.relu, -1), a.relu, input, Sum(Scale(0.5, "
                                         "Offset(a.relu, 2)), a.affine), ReplaceIndex(input, t, 0))\n"));
}

TEST(Xconfig, WritesThreeViewsOfAFixedAffineLayer) {
  const ExpandedXconfig configs =
      ExpandLayers("fixed-affine-layer name=lda input=Append(0,1) affine-transform-file=my exp/lda.mat");
  EXPECT_THAT(configs.final_config, testing::HasSubstr("matrix=\"my exp/lda.mat\"\n"));
  EXPECT_THAT(configs.ref_config, testing::HasSubstr("FixedAffineComponent input-dim=8 output-dim=8\n"));
  EXPECT_EQ(configs.init_config,
            "input-node name=input dim=4\noutput-node name=output input=Append(input, Offset(input, 1))\n");
  EXPECT_EQ(ExpandLayers("").init_config, "");
}

TEST(Xconfig, MakesAnOrthonormalIdctWithoutALifter) {
  const Matrix idct = Decoded<Matrix>(
      ExpandLayers("idct-layer name=idct cepstral-lifter=0 affine-transform-file=m").matrices.at("m"), false);
  ASSERT_EQ(idct.cols(), 5);
  for (int a = 0; a < 4; ++a) {
    for (int b = 0; b < 4; ++b) {
      double product = 0;
      for (int k = 0; k < 5; ++k) product += idct(a, k) * idct(b, k);
      EXPECT_NEAR(product, a == b, 1e-6);
    }
  }
}

TEST(Xconfig, RefusesMistakesByNameAndLine) {
  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {"attention-layer name=a", "line 2: the layer kind"},
           {"relu-layer name=a dimm=3", "dimm= is not supported"},
           {"relu-layer name=a", "needs dim"},
           {"relu-layer name=a dim=3 dim=4", "twice"},
           {"relu-layer name=a dim=0", "dim=0"},
           {"relu-layer name=a dim=3 max-change=$x", "max-change"},
           {"relu-layer name=input dim=3", "taken"},
           {"relu-layer name=a dim=3 input=b", "no earlier layer is named 'b'"},
           {"relu-layer name=a dim=3 input=Append(0,1", "expected ')'"},
           {"relu-layer name=a dim=3 input=Sum(0,Append(0,1))", "4 and 8"},
           {"tdnnf-layer name=a dim=3 bottleneck-dim=2", "bypass-scale=0"}}) {
    EXPECT_REFUSED(ExpandLayers(mistake.first), mistake.second);
  }
}

TEST(Xconfig, SurvivesDamage) {
  const std::string whole =
      "tdnnf-layer name=a dim=8 bottleneck-dim=2 input=Append(Offset([-1], 3), input@-1)";
  Random random(1, "damage");
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string line = whole;
    line[random.Below(line.size())] = "()[]@,=\"' -0x#"[random.Below(14)];
    try {
      ExpandLayers(line);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace jebena
