#include "gmm/moments.h"

#include "hmm/exact_sum.h"

#include "matrix/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/moments.cc"
// clang-format off
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace jebena::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Takes the dimensions from `first` on that fill whole vectors, and returns the first that is left.
template <class Lanes>
HWY_INLINE size_t AddWholeVectors(Lanes lanes, size_t first, std::span<const WeightedFrame> frames,
                                  std::span<double> sums, std::span<double> squares) {
  const auto shift = hn::Set(lanes, kGridShift);
  const auto on_grid = [&](hn::Vec<Lanes> term) HWY_ATTR { return hn::Sub(hn::Add(term, shift), shift); };
  size_t d = first;
  for (; d + hn::Lanes(lanes) <= sums.size(); d += hn::Lanes(lanes)) {
    auto sum = hn::LoadU(lanes, &sums[d]), square = hn::LoadU(lanes, &squares[d]);
    for (const WeightedFrame& frame : frames) {
      const auto value = hn::PromoteTo(lanes, hn::LoadU(hn::Rebind<float, Lanes>(), frame.x + d));
      const auto weighted = hn::Mul(hn::Set(lanes, frame.weight), value);
      sum = hn::Add(sum, on_grid(weighted));
      square = hn::Add(square, on_grid(hn::Mul(weighted, value)));
    }
    hn::StoreU(sum, lanes, &sums[d]);
    hn::StoreU(square, lanes, &squares[d]);
  }
  return d;
}

void AddAllMoments(std::span<const WeightedFrame> frames, std::span<double> sums, std::span<double> squares) {
  size_t done = AddWholeVectors(hn::ScalableTag<double>(), 0, frames, sums, squares);
  done = AddWholeVectors(hn::CappedTag<double, 4>(), done, frames, sums, squares);
  done = AddWholeVectors(hn::CappedTag<double, 2>(), done, frames, sums, squares);
  AddWholeVectors(hn::CappedTag<double, 1>(), done, frames, sums, squares);
}

}  // namespace jebena::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jebena {

HWY_EXPORT(AddAllMoments);

void AddMomentsInLanes(std::span<const float> x, double weight, double* sums, double* squares) {
  const WeightedFrame frame{x.data(), weight};
  AddMomentsInLanes({&frame, 1}, {sums, x.size()}, {squares, x.size()});
}

void AddMomentsInLanes(std::span<const WeightedFrame> frames, std::span<double> sums,
                       std::span<double> squares) {
  HWY_DYNAMIC_DISPATCH(AddAllMoments)(frames, sums, squares);
}

}  // namespace jebena
#endif
