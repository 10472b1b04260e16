#include <map>
#include <set>

#include "base/random.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Random, StreamsDependOnTheirKeysAlone) {
  Random used(1, "a");
  const uint64_t first = used.Bits();
  EXPECT_EQ(first, Random(1, "a").BitsAt(0));
  EXPECT_EQ(used.For("x").Bits(), Random(1, "a").For("x").Bits());
  const std::set<uint64_t> firsts = {first,
                                     Random(2, "a").Bits(),
                                     Random(1, "b").Bits(),
                                     used.For(0).Bits(),
                                     used.For("xy").Bits(),
                                     used.For("yx").Bits()};
  EXPECT_EQ(firsts.size(), 6);
}

TEST(Random, DistributionsHaveTheirMoments) {
  constexpr int kDraws = 60000;
  Random random(1, "moments");
  double sum = 0, squares = 0;
  std::map<std::string, int> orders;
  for (int i = 0; i < kDraws; ++i) {
    const double x = random.Gaussian();
    sum += x;
    squares += x * x;
    std::string items = "abc";
    random.Shuffle(items);
    ++orders[items];
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.02);
  EXPECT_NEAR(squares / kDraws, 1, 0.03);
  EXPECT_EQ(orders.size(), 6);
  for (const auto& [order, count] : orders) EXPECT_NEAR(count, kDraws / 6.0, 400) << order;
}

}  // namespace
}  // namespace jebena
