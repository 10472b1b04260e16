#include "matrix/frame_map.h"

#include <hwy/targets.h>

#include "matrix/linalg.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(FrameMap, MatchesBlasAndGivesAFrameTheSameBitsInAnyCompany) {
  Random random(1, "frames");
  const Matrix frames = GaussianMatrix(21, 37, random);
  for (int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    for (const int outputs : {1, 16, 43}) {
      const Matrix weights = GaussianMatrix(outputs, frames.cols(), random);
      const FrameMap map(weights);
      Matrix expected(frames.rows(), outputs + 1), whole = expected, parts = expected;
      Gemm(1, frames, kPlain, weights, kTransposed, 0, expected.Cols(0, outputs));
      map.Apply(frames, whole.Cols(0, outputs));
      EXPECT_LT(MaxDifference(whole, expected), 1e-4);
      for (int first = 0, count = 1; first < frames.rows(); first += count++)
        map.Apply(frames.Rows(first, count), parts.Rows(first, count).Cols(0, outputs));
      EXPECT_EQ(parts, whole);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace jebena
