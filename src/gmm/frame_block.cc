#include "gmm/frame_block.h"

#include <algorithm>

#include "matrix/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/frame_block.cc"
// clang-format off
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace jebena::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using PerFrame = FrameBlock::PerFrame;
using FrameLanes = hn::CappedTag<float, FrameBlock::kFrames>;

// log w N(x) of each component, for the vector of frames that starts at `lane`. Four components go together
// to hide the latency of their sums; the last is repeated to make up the four.
HWY_INLINE void ScoreComponents(const DiagGmm& gmm, const PerFrame* x, size_t lane, PerFrame* scores) {
  const FrameLanes lanes;
  const int dim = gmm.dim(), last = gmm.size() - 1;
  const float* linear = gmm.means_over_variances().data();
  const float* quadratic = gmm.inverse_variances().data();
  for (ptrdiff_t g0 = 0; g0 <= last; g0 += 4) {
    const auto next = [&](int step) { return std::min<ptrdiff_t>(g0 + step, last); };
    const ptrdiff_t g1 = next(1), g2 = next(2), g3 = next(3);
    auto sum0 = hn::Set(lanes, gmm.constants()[g0]), sum1 = hn::Set(lanes, gmm.constants()[g1]);
    auto sum2 = hn::Set(lanes, gmm.constants()[g2]), sum3 = hn::Set(lanes, gmm.constants()[g3]);
    for (int d = 0; d < dim; ++d) {
      const auto value = hn::LoadU(lanes, &x[d][lane]);
      const auto minus_half = hn::Mul(value, hn::Set(lanes, -0.5f));
      const auto slope = [&](ptrdiff_t g) HWY_ATTR {
        return hn::MulAdd(hn::Set(lanes, quadratic[g * dim + d]), minus_half,
                          hn::Set(lanes, linear[g * dim + d]));
      };
      sum0 = hn::MulAdd(slope(g0), value, sum0);
      sum1 = hn::MulAdd(slope(g1), value, sum1);
      sum2 = hn::MulAdd(slope(g2), value, sum2);
      sum3 = hn::MulAdd(slope(g3), value, sum3);
    }
    hn::StoreU(sum0, lanes, &scores[g0][lane]);
    hn::StoreU(sum1, lanes, &scores[g1][lane]);
    hn::StoreU(sum2, lanes, &scores[g2][lane]);
    hn::StoreU(sum3, lanes, &scores[g3][lane]);
  }
}

void ScoreMixture(const DiagGmm& gmm, const PerFrame* x, PerFrame* posteriors, PerFrame& log_likelihoods) {
  const FrameLanes lanes;
  const std::span<PerFrame> components(posteriors, gmm.size());
  for (size_t lane = 0; lane < FrameBlock::kFrames; lane += hn::Lanes(lanes)) {
    ScoreComponents(gmm, x, lane, posteriors);
    auto best = hn::LoadU(lanes, &components[0][lane]);
    for (PerFrame& component : components) best = hn::Max(best, hn::LoadU(lanes, &component[lane]));

    auto total = hn::Zero(lanes);
    for (PerFrame& component : components) {
      // The floor keeps subnormal numbers, which are slow, out of the sum.
      const auto behind = hn::Max(hn::Sub(hn::LoadU(lanes, &component[lane]), best), hn::Set(lanes, -60.0f));
      const auto share = hn::Exp(lanes, behind);
      hn::StoreU(share, lanes, &component[lane]);
      total = hn::Add(total, share);
    }
    const auto scale = hn::Div(hn::Set(lanes, 1.0f), total);
    for (PerFrame& component : components) {
      hn::StoreU(hn::Mul(hn::LoadU(lanes, &component[lane]), scale), lanes, &component[lane]);
    }
    hn::StoreU(hn::Add(best, hn::Log(lanes, total)), lanes, &log_likelihoods[lane]);
  }
}

}  // namespace jebena::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jebena {

HWY_EXPORT(ScoreMixture);

void FrameBlock::Load(ConstMatrixView features, int first) {
  dimensions_.assign(features.cols(), {});
  for (int lane = 0; lane < std::min(kFrames, features.rows() - first); ++lane) {
    for (int d = 0; d < features.cols(); ++d) dimensions_[d][lane] = features(first + lane, d);
  }
}

FrameBlock::PerFrame FrameBlock::LogLikelihoods(const DiagGmm& gmm) {
  JEBENA_CHECK(gmm.dim() == dimensions_.size());
  if (posteriors_.size() < gmm.size()) posteriors_.resize(gmm.size());
  PerFrame result;
  HWY_DYNAMIC_DISPATCH(ScoreMixture)(gmm, dimensions_.data(), posteriors_.data(), result);
  return result;
}

Matrix AllLogLikelihoods(std::span<const DiagGmm> mixtures, ConstMatrixView features) {
  Matrix result(features.rows(), static_cast<int>(mixtures.size()));
  FrameBlock block;
  for (int first = 0; first < result.rows(); first += FrameBlock::kFrames) {
    block.Load(features, first);
    const int frames = std::min(FrameBlock::kFrames, result.rows() - first);
    for (int pdf = 0; pdf < result.cols(); ++pdf) {
      const FrameBlock::PerFrame scores = block.LogLikelihoods(mixtures[pdf]);
      for (int lane = 0; lane < frames; ++lane) result(first + lane, pdf) = scores[lane];
    }
  }
  return result;
}

}  // namespace jebena
#endif
