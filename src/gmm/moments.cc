#include "gmm/moments.h"

#include "hmm/exact_sum.h"

// These sets are no faster than their neighbours here, and each would be compiled.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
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
HWY_INLINE size_t AddWholeVectors(Lanes lanes, size_t first, std::span<const float> x, double weight,
                                  double* sums, double* squares) {
  const auto shift = hn::Set(lanes, kGridShift);
  const auto add = [&](hn::Vec<Lanes> term, double* to) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(lanes, to), hn::Sub(hn::Add(term, shift), shift)), lanes, to);
  };
  size_t d = first;
  for (; d + hn::Lanes(lanes) <= x.size(); d += hn::Lanes(lanes)) {
    const auto value = hn::PromoteTo(lanes, hn::LoadU(hn::Rebind<float, Lanes>(), &x[d]));
    const auto weighted = hn::Mul(hn::Set(lanes, weight), value);
    add(weighted, sums + d);
    add(hn::Mul(weighted, value), squares + d);
  }
  return d;
}

void AddAllMoments(std::span<const float> x, double weight, double* sums, double* squares) {
  size_t done = AddWholeVectors(hn::ScalableTag<double>(), 0, x, weight, sums, squares);
  done = AddWholeVectors(hn::CappedTag<double, 2>(), done, x, weight, sums, squares);
  AddWholeVectors(hn::CappedTag<double, 1>(), done, x, weight, sums, squares);
}

}  // namespace jebena::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jebena {

HWY_EXPORT(AddAllMoments);

void AddMomentsInLanes(std::span<const float> x, double weight, double* sums, double* squares) {
  HWY_DYNAMIC_DISPATCH(AddAllMoments)(x, weight, sums, squares);
}

}  // namespace jebena
#endif
