// The manual's formula, on a device whose numbers are plain floats, as the GPU's are.
#include "device/formula.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace jebena {

using Real = float;
Real MulAdd(Real x, Real y, Real z) { return x * y + z; }
Real Clamp(Real x, float lower, float upper) { return std::clamp(x, lower, upper); }
Real Within(Real x, float lower, float upper, Real y) { return lower < x && x < upper ? y : 0; }
Real Erf(Real x) { return std::erf(x); }
Real Exp(Real x) { return std::exp(x); }
Real Sigmoid(Real x) { return 1 / (1 + std::exp(-x)); }
Real Tanh(Real x) { return std::tanh(x); }

#define JEBENA_RULE
#define JEBENA_RULE_BODY
#include "device/formula_rules.inc"

TEST(Manual, ARowGivesAValueAndASlope) {
  for (const auto [x, value, slope] :
       {std::array{-4.0F, 0.0F, 0.0F}, {1.5F, 1.125F, 1.0F}, {-1.5F, -0.375F, 0.0F}, {5.0F, 5.0F, 1.0F}}) {
    std::array found = {NAN, NAN};
    const Real input = x;
    WithValue({Formula::kHardSwish}, [&](auto f) { found[0] = f(input, 0.0F); });
    WithGradient({Formula::kHardSwish}, false, [&](auto f) { found[1] = f(input, 0, 1); });
    EXPECT_EQ(found, (std::array{value, slope}));
  }
}

}  // namespace jebena
