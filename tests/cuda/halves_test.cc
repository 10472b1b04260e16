#include "cuda/check/halves.h"

#include "cuda/emulated.h"
#include "optim/optimizer.h"

namespace jebena {
namespace {

class Halves : public Emulated {
 protected:
  static std::pair<Plan, Outcome> Run(const BlocksTrial& blocks) {
    const auto gpu = OpenEmulator(GpuMath::kBf16);
    Trial t(*gpu, {1, 1});
    Plan plan = blocks.Run(t);
    return {std::move(plan), t.Finish()};
  }

  static int64_t Count(const Plan& plan, int Plan::Value::*stride) {
    return std::ranges::count_if(plan.values, [&](const Plan::Value& value) { return value.*stride > 0; });
  }
};

// The products are just large enough to go to cuBLAS either way, and so add in the same order.
TEST_F(Halves, GiveTheBitsOfFloatsInLessMemory) {
  BlocksTrial blocks{1024, 16, {64, 64, 63}, OpenEmulator(GpuMath::kBf16)->halves_from()};
  const auto [with, found] = Run(blocks);
  blocks.halves_from = kNoHalves;
  const auto [without, expected] = Run(blocks);
  EXPECT_EQ(Difference(expected, found), 0);
  // Three layer norms, queries, keys, values, GELU, the factor and the gated product.
  EXPECT_EQ(Count(with, &Plan::Value::half_stride), 9);
  // Of queries, keys, values, the two branches, GELU's input and both inputs of the gate.
  EXPECT_EQ(Count(with, &Plan::Value::gradient_half_stride), 8);
  EXPECT_LT(with.arena_floats, 0.85 * static_cast<double>(without.arena_floats));
}

TEST_F(Halves, AreRecomputedWithTheSameBits) {
  BlocksTrial blocks{24, 2, {21, 8}, 0};
  const Outcome expected = Run(blocks).second;
  blocks.arena_limit = 0;
  const auto [plan, found] = Run(blocks);
  EXPECT_TRUE(
      std::ranges::any_of(plan.values, [](const auto& v) { return v.recomputed && v.half_stride > 0; }));
  EXPECT_EQ(Difference(expected, found), 0);
}

TEST_F(Halves, AreKeptFromWhatCannotTakeThem) {
  machine_.skips_work = true;
  const auto count = [](const BlocksTrial& blocks) {
    return Count(Run(blocks).first, &Plan::Value::half_stride);
  };
  // A width that is no multiple of 8; and heads that are too wide, of an odd size, or too many to fuse.
  EXPECT_EQ(count({20, 2, {9}, 0}), 0);
  EXPECT_EQ(count({72, 1, {9}, 0}), 6);
  EXPECT_EQ(count({24, 8, {9}, 0}), 6);
  EXPECT_EQ(count({512, 256, {500}, 0}), 6);
  EXPECT_EQ(OpenEmulator(GpuMath::kTf32)->halves_from(), kNoHalves);
  machine_.architecture = 75;
  EXPECT_EQ(OpenEmulator(GpuMath::kBf16)->halves_from(), kNoHalves);
}

TEST_F(Halves, AreKeptFromTheNaturalGradientWhichReadsTheFactors) {
  const auto gpu = OpenEmulator(GpuMath::kBf16);
  for (const char* name : {"adam", "natural-gradient"}) {
    Engine engine(*gpu, {});
    const OptimizerOptions options{.name = name};
    const auto optimizer = Optimizer::Make(engine, options);
    EXPECT_EQ(engine.halves_from() == kNoHalves, options.is_natural());
  }
}

}  // namespace
}  // namespace jebena
