// The manual's layer, from a line of xconfig to gradients and a file.
#include "model/xconfig.h"
#include "support/passes.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Manual, AFileAndARowMakeALayer) {
  const std::vector<std::string> lines = {"input name=input dim=5", "swiglu-layer name=mix expansion=3",
                                          "output name=output"};
  Network made;
  made.AddConfigText(ExpandXconfig("manual", lines).final_config, 1);
  auto network = Decoded<Network>(Encoded(made, true), true);
  ASSERT_EQ(network.components[0].parameters.back().values.cols(), 3 * 5 + 1);

  Random random(1, "input");
  const std::vector<Matrix> input = {GaussianMatrix(4, 5, random), GaussianMatrix(2, 5, random)};
  const auto device = OpenDevice({});
  const float slope = SquaresPass(*device, network, input).gradients[0](0, 2);
  float& gain = network.components[0].parameters[0].values(0, 2);
  gain += 0.01F;
  const double above = SquaresPass(*device, network, input).loss;
  gain -= 0.02F;
  EXPECT_GT(std::abs(slope), 0.01);
  EXPECT_NEAR((above - SquaresPass(*device, network, input).loss) / 0.02, slope, 1e-3);
}

}  // namespace
}  // namespace jebena
