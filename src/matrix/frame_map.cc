#include "matrix/frame_map.h"

#include <algorithm>
#include <array>

#include "matrix/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matrix/frame_map.cc"
// clang-format off
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace jebena::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int kWidestVector = 16;

// Each sum runs over the inputs in order, in a lane of its own. Eight frames go together to hide its latency;
// the last is repeated to make up the eight.
void MapFrames(ConstMatrixView frames, ConstMatrixView by_input, MatrixView result) {
  constexpr int kTogether = 8;
  const hn::CappedTag<float, kWidestVector> lanes;
  const auto width = static_cast<int>(hn::Lanes(lanes));
  for (int first = 0; first < frames.rows(); first += kTogether) {
    const int count = std::min(kTogether, frames.rows() - first);
    std::array<const float*, kTogether> x{};
    for (int r = 0; r < kTogether; ++r) x[r] = frames.RowData(first + std::min(r, count - 1));
    for (int col = 0; col < result.cols(); col += width) {
      auto s0 = hn::Zero(lanes), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0;
      for (int k = 0; k < frames.cols(); ++k) {
        const auto weights = hn::LoadU(lanes, by_input.RowData(k) + col);
        const auto add = [&](int r, auto& sum)
                             HWY_ATTR { sum = hn::MulAdd(hn::Set(lanes, x[r][k]), weights, sum); };
        add(0, s0), add(1, s1), add(2, s2), add(3, s3), add(4, s4), add(5, s5), add(6, s6), add(7, s7);
      }
      const auto store = [&](int r, auto sum) HWY_ATTR {
        if (r >= count) return;
        float* to = result.RowData(first + r) + col;
        if (col + width <= result.cols()) return hn::StoreU(sum, lanes, to);
        std::array<float, kWidestVector> whole{};
        hn::StoreU(sum, lanes, whole.data());
        std::copy_n(whole.data(), result.cols() - col, to);
      };
      store(0, s0), store(1, s1), store(2, s2), store(3, s3), store(4, s4), store(5, s5), store(6, s6),
          store(7, s7);
    }
  }
}

}  // namespace jebena::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jebena {

HWY_EXPORT(MapFrames);

FrameMap::FrameMap(ConstMatrixView weights)
    : outputs_(weights.rows()),
      by_input_(weights.cols(), static_cast<int>(hwy::RoundUpTo(outputs_, HWY_NAMESPACE::kWidestVector))) {
  for (int out = 0; out < outputs_; ++out) {
    for (int in = 0; in < inputs(); ++in) by_input_(in, out) = weights(out, in);
  }
}

void FrameMap::Apply(ConstMatrixView frames, MatrixView result) const {
  JEBENA_CHECK(frames.cols() == inputs() && result.cols() == outputs() && result.rows() == frames.rows());
  HWY_DYNAMIC_DISPATCH(MapFrames)(frames, by_input_, result);
}

}  // namespace jebena
#endif
