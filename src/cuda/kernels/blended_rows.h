// The natural gradient's products in double precision.
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// For EachElement.
struct StoreBlend {
  JEBENA_KERNEL void operator()(int r, int c) const { y(r, c) = of_a[r] * a(r, c) + of_b[r] * b(r, c); }
  void Touch(auto& touch) const { touch(a, b, of_a, of_b, y); }

  In a, b;
  Table<double> of_a, of_b;
  DeviceView<double> y;
};

// For EachRow, with a warp for each element of the result.
struct RowProducts {
  JEBENA_KERNEL void operator()(int element, int lane) const {
    const int i = element / y.rows(), j = element % y.rows();
    if (j > i) return;
    double sum = 0;
    JEBENA_UNROLL_BY(8)
    for (int c = lane; c < y.cols(); c += kWarp) sum = fma(y(i, c), y(j, c), sum);
    sum = WarpSum(sum);
    if (lane == 0) gram[element] = gram[j * y.rows() + i] = sum;
  }
  void Touch(auto& touch) const { touch(y, gram); }

  DeviceView<const double> y;
  DeviceArray<double> gram;
};

// For EachElement.
struct MixedRows {
  JEBENA_KERNEL void operator()(int r, int c) const {
    double sum = 0;
    JEBENA_UNROLL_BY(8)
    for (int k = 0; k < y.rows(); ++k) sum = fma(mix[r * y.rows() + k], y(k, c), sum);
    mixed(r, c) = static_cast<float>(sum);
  }
  void Touch(auto& touch) const { touch(mix, y, mixed); }

  Table<double> mix;
  DeviceView<const double> y;
  Out mixed;
};

}  // namespace jebena::gpu
