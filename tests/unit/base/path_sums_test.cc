#include "base/path_sums.h"

#include <gtest/gtest.h>

#include <limits>

namespace jebena {
namespace {

TEST(LogAdder, AgreesWithTheDefinition) {
  const LogAdder& add = LogAdder::Get();
  for (int i = -40'000; i <= 40'000; ++i) {
    const long double a = -3.25, b = a + i / 1024.0L;
    const auto wanted = static_cast<double>(std::log(std::exp(a) + std::exp(b)));
    ASSERT_NEAR(add(static_cast<double>(a), static_cast<double>(b)), wanted, 1e-9) << i;
  }
}

TEST(LogAdder, KeepsImpossiblePathsAndNans) {
  const LogAdder& add = LogAdder::Get();
  constexpr double kNever = -std::numeric_limits<double>::infinity();
  EXPECT_EQ(add(kNever, kNever), kNever);
  EXPECT_EQ(add(kNever, 0), 0);
  EXPECT_EQ(add(-1e300, kNever), -1e300);
  for (const double other : {kNever, 0.0}) {
    EXPECT_TRUE(std::isnan(add(NAN, other)));
    EXPECT_TRUE(std::isnan(add(other, NAN)));
  }
}

}  // namespace
}  // namespace jebena
