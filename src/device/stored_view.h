// A tensor as a plan stores it: in floats, or in bf16 where all that read it would round it anyway.
#pragma once

#include <concepts>
#include <cstdint>

#include "matrix/matrix.h"

namespace jebena {

using Half = uint16_t;  // A number in bf16.

// Halves are laid out for the tensor cores, which take them as they lie. Their width is a multiple of kSide,
// and rows of zeros make their height one. If there is a gap between the rows, it has the input of a bias:
// a one, and then zeros. Whatever writes the halves writes these margins too.
struct HalfLayout {
  static constexpr int kSide = 8, kGap = 16;

  static constexpr int Padded(int size) { return (size + kSide - 1) / kSide * kSide; }
  static constexpr size_t Floats(int rows, int stride) { return size_t{1} * Padded(rows) * stride / 2; }
};

// Where it is rounded, the view of floats has the shape and no data. Only an op that has asked for halves,
// through Needs, is given any.
template <class Float>
struct Stored : View<Float> {
  using Halves = View<std::conditional_t<std::is_const_v<Float>, const Half, Half>>;
  using View<Float>::View;

  template <std::convertible_to<View<Float>> Source>
  Stored(Source&& source) : View<Float>(std::forward<Source>(source)) {  // NOLINT
    if constexpr (requires { source.halves; }) halves = source.halves;
  }
  explicit Stored(Halves halves) : View<Float>(nullptr, halves.rows(), halves.cols()), halves(halves) {}

  bool is_rounded() const { return !halves.empty(); }

  Halves halves = {};
};
using StoredView = Stored<float>;
using ConstStoredView = Stored<const float>;

// For Device::halves_from.
constexpr int64_t kNoHalves = INT64_MAX;

}  // namespace jebena
