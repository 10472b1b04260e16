#include "device/cpu/shares.h"

#include "base/thread_pool.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Shares, GiveOutEachUnitOnceWithinTheLimits) {
  Random random(1, "shares");
  ThreadPool pool(4);
  for (int trial = 0; trial < 300; ++trial) {
    const int workers = 1 + random.Below(4), units = random.Below(200);
    const int most = 1 + random.Below(6), period = 1 + random.Below(20);
    cpu::Shares shares(workers);
    shares.Deal(units, most, period);
    std::vector<std::atomic<int>> claims(units);
    // Some workers never come.
    pool.Run(1 + random.Below(workers), [&](int worker, int) {
      for (cpu::Range claim = shares.Claim(worker); claim.size() > 0; claim = shares.Claim(worker)) {
        EXPECT_LE(claim.size(), most);
        EXPECT_EQ(claim.begin / period, (claim.end - 1) / period);
        for (int unit = claim.begin; unit < claim.end; ++unit) ++claims[unit];
      }
    });
    for (const std::atomic<int>& count : claims) ASSERT_EQ(count, 1) << "trial " << trial;
  }
}

TEST(Shares, StartEachWorkerOnItsOwnRun) {
  cpu::Shares shares(2);
  shares.Deal(32, 4, 32);
  EXPECT_EQ(shares.Claim(1).begin, 16);
  EXPECT_EQ(shares.Next(1).begin, 20);
  EXPECT_EQ(shares.Claim(0).begin, 0);
}

}  // namespace
}  // namespace jebena
