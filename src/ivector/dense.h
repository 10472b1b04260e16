// Small pieces of linear algebra that the files of this library share.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/thread_pool.h"
#include "matrix/linalg.h"

namespace jebena {

// y += scale x.
template <class X>
void AddScaled(double scale, const X& x, std::span<double> y) {
  JEBENA_CHECK(x.size() == y.size());
  for (size_t i = 0; i < y.size(); ++i) y[i] += scale * x[i];
}

// Of two matrices' values, this is tr(a' b).
inline double InnerProduct(std::span<const double> a, std::span<const double> b) {
  JEBENA_CHECK(a.size() == b.size());
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// sum += scale x x'.
inline void AddOuterProduct(double scale, std::span<const double> x, DoubleMatrixView sum) {
  for (int r = 0; r < sum.rows(); ++r) AddScaled(scale * x[r], x, sum.Row(r));
}

inline bool AllFinite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
}

// c += op(a) b, in tiles of rows that follow from the shape alone.
inline void AddProduct(ThreadPool& pool, ConstDoubleMatrixView a, Transpose op_a, ConstDoubleMatrixView b,
                       DoubleMatrixView c) {
  constexpr int kTile = 64;
  pool.Run((c.rows() + kTile - 1) / kTile, [&](int tile, int) {
    const int first = tile * kTile, rows = std::min(kTile, c.rows() - first);
    Gemm(1.0, op_a ? a.Cols(first, rows) : a.Rows(first, rows), op_a, b, kPlain, 1.0, c.Rows(first, rows));
  });
}

}  // namespace jebena
