#include "doctor/checkup.h"

#include "support/support.h"

namespace jebena {
namespace {

using ::testing::HasSubstr;

TEST(Checkup, ABlasKernelOlderThanTheCpuIsAProblem) {
  EXPECT_THAT(BlasKernelProblem("Prescott", {"avx2"}), HasSubstr("OPENBLAS_CORETYPE=Haswell"));
  EXPECT_THAT(BlasKernelProblem("Prescott", {"avx2", "avx512vl"}), HasSubstr("SkylakeX"));
  EXPECT_EQ(BlasKernelProblem("Prescott", {"sse2"}), "");
  EXPECT_EQ(BlasKernelProblem("Zen", {"avx2"}), "");
}

TEST(Checkup, NoGpuIsNoProblemButAnUnusableOneIs) {
  EXPECT_EQ(JudgeGpus({.fault = {GpuFault::kNoDriver, "there is no driver"}}).problem, "");
  const Checked old = JudgeGpus({.driver_version = "11.2", .fault = {GpuFault::kOldDriver, "update it"}});
  EXPECT_THAT(FormatCheckup({old}), AllOf(HasSubstr("PROBLEM"), HasSubstr("11.2"), HasSubstr("update it")));
  const Checked good = JudgeGpus({.gpus = {{.name = "T4"}}, .chosen = 0});
  EXPECT_THAT(FormatCheckup({good}), AllOf(::testing::StartsWith("ok"), HasSubstr("T4")));
}

}  // namespace
}  // namespace jebena
