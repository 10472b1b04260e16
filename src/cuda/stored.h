// The GPU's side of device/stored_view.h.
#pragma once

#include "cuda/kernels/products.h"
#include "cuda/launch.h"
#include "device/stored_view.h"

namespace jebena::gpu {

template <class T>
View<T> WithMargins(View<T> halves) {
  return {halves.data(), HalfLayout::Padded(halves.rows()), halves.stride()};
}

inline void FillMargins(Queue& queue, StoredView y) {
  if (!y.is_rounded()) return;
  const View<Half> all = WithMargins(y.halves);
  const auto fill = [&](int ones, View<Half> margin) {
    ForElements(queue, margin.rows(), margin.cols(), FillMargin{ones, OnDevice(margin)});
  };
  fill(y.rows(), all.Cols(y.cols(), all.cols() - y.cols()));
  fill(0, all.Rows(y.rows(), all.rows() - y.rows()).Cols(0, y.cols()));
}

inline EitherIn ToRead(ConstStoredView x) {
  return {x.is_rounded() ? In() : OnDevice(x), OnDevice(x.halves)};
}

// For a kernel that writes all of it but the margins.
inline EitherOut ToWrite(Queue& queue, StoredView y) {
  FillMargins(queue, y);
  return {y.is_rounded() ? Out() : OnDevice(y), OnDevice(y.halves)};
}

}  // namespace jebena::gpu
