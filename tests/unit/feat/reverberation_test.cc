#include "feat/reverberation.h"

#include "feat/simulation.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Convolve, IsTheSumOfShiftedCopies) {
  Random random(0, "convolve");
  for (const auto& [length, taps] : {std::pair(1, 1), {1000, 1}, {5, 300}, {2000, 129}, {777, 128}}) {
    std::vector<float> signal(length), response(taps);
    for (float& x : signal) x = random.Gaussian();
    for (float& x : response) x = random.Gaussian();
    std::vector<double> sums(length + taps - 1);
    for (int t = 0; t < length; ++t) {
      for (int k = 0; k < taps; ++k) sums[t + k] += double{signal[t]} * response[k];
    }
    EXPECT_THAT(Convolve(signal, response), testing::Pointwise(testing::DoubleNear(1e-3), sums));
  }
}

TEST(SimulateRoom, BeginsWithTheDirectSoundAndDiesAway) {
  for (int seed = 0; seed < 20; ++seed) {
    const std::vector<float> response = SimulateRoom(8000, Random(seed, "room"));
    EXPECT_EQ(std::ranges::max_element(response), response.begin());
    std::vector<double> quarters(4);
    for (size_t t = 1; t < response.size(); ++t)
      quarters[4 * t / response.size()] += response[t] * response[t];
    EXPECT_TRUE(std::ranges::is_sorted(quarters, std::greater()));
    EXPECT_GT(quarters[0], 1e-3);
    EXPECT_LT(quarters[3], 0.03 * quarters[0]);
  }
}

TEST(SimulatedSounds, HaveAPowerOfOne) {
  for (int seed = 0; seed < 20; ++seed) {
    for (const auto simulate : {SimulateNoise, SimulateMusic}) {
      double sum = 0;
      for (const float sample : simulate(8000, 9000, Random(seed, "sound"))) sum += sample * sample;
      EXPECT_NEAR(sum / 9000, 1, 1e-3);
    }
  }
}

}  // namespace
}  // namespace jebena
