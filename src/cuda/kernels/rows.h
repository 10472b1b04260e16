// Operations for EachRow: a warp sums along its row, and then passes over it again while it is in the cache.
#pragma once

#include "cuda/kernels/fragments.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

JEBENA_KERNEL float RowSum(In a, int r, int lane) {
  float sum = 0;
  JEBENA_UNROLL_BY(8)
  for (int c = lane; c < a.cols(); c += kWarp) sum += a(r, c);
  return WarpSum(sum);
}

JEBENA_KERNEL float RowDot(In a, In b, int r, int lane) {
  float sum = 0;
  JEBENA_UNROLL_BY(8)
  for (int c = lane; c < a.cols(); c += kWarp) sum = fmaf(a(r, c), b(r, c), sum);
  return WarpSum(sum);
}

// y(r, c) = value(c). Several are found before any is stored, which would hold up the loads of the next.
template <int kThreads = kWarp, class T, class Value>
JEBENA_KERNEL void MapRow(DeviceView<T> y, int r, int thread, Value value) {
  constexpr int kRun = 8;
  for (int first = thread; first < y.cols(); first += kRun * kThreads) {
    float values[kRun];
    JEBENA_UNROLL
    for (int i = 0; i < kRun; ++i)
      values[i] = value(first + i * kThreads < y.cols() ? first + i * kThreads : first);
    JEBENA_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (first + i * kThreads < y.cols()) Put(y(r, first + i * kThreads), values[i]);
    }
  }
}

// y = alpha a + beta b.
JEBENA_KERNEL void BlendRow(float alpha, In a, float beta, In b, Out y, int r, int lane) {
  MapRow(y, r, lane,
         [&](int c) { return beta == 0 ? alpha * a(r, c) : fmaf(b(r, c), beta, alpha * a(r, c)); });
}

JEBENA_KERNEL float Plus(float a, float b) { return a + b; }
JEBENA_KERNEL float Larger(float a, float b) { return fmaxf(a, b); }

// These three have a column for each label, and so may take a block for a row.
template <int kThreads>
struct RowLogSoftmax {
  JEBENA_KERNEL void operator()(int r, int thread) const {
    float top = -1e30F, sum = 0;
    JEBENA_UNROLL_BY(8)
    for (int c = thread; c < x.cols(); c += kThreads) top = fmaxf(top, x(r, c));
    top = AlongRow<kThreads, 0>(top, Larger);
    JEBENA_UNROLL_BY(8)
    for (int c = thread; c < x.cols(); c += kThreads) sum += expf(x(r, c) - top);
    const float log_sum = logf(AlongRow<kThreads, 1>(sum, Plus));
    MapRow<kThreads>(y, r, thread, [&](int c) { return x(r, c) - top - log_sum; });
  }
  void Touch(auto& touch) const { touch(x, y); }

  In x;
  Out y;
};

template <int kThreads>
struct RowLogSoftmaxBackward {
  JEBENA_KERNEL void operator()(int r, int thread) const {
    float sum = 0;
    JEBENA_UNROLL_BY(8)
    for (int c = thread; c < y.cols(); c += kThreads) sum += dy(r, c);
    sum = AlongRow<kThreads, 0>(sum, Plus);
    MapRow<kThreads>(dx, r, thread, [&](int c) { return fmaf(-expf(y(r, c)), sum, dy(r, c)); });
  }
  void Touch(auto& touch) const { touch(y, dy, dx); }

  In y, dy;
  Out dx;
};

template <int kThreads>
struct RowLargest {
  struct Candidate {
    float value;
    int col;
  };

  JEBENA_KERNEL void operator()(int r, int thread) const {
    Candidate best = {-INFINITY, 0};
    JEBENA_UNROLL_BY(8)
    for (int c = thread; c < x.cols(); c += kThreads)
      best = x(r, c) > best.value ? Candidate{x(r, c), c} : best;
    const float top = AlongRow<kThreads, 0>(best.value, Larger);
    const int first = AlongRow<kThreads, 1>(best.value == top ? best.col : x.cols(),
                                            [](int a, int b) { return a < b ? a : b; });
    if (thread == 0) columns(r, 0) = static_cast<float>(first);
  }
  void Touch(auto& touch) const { touch(x, columns); }

  In x;
  Out columns;
};

struct RowSoftmax {
  struct Range {
    int first, end;
  };

  JEBENA_KERNEL void operator()(int r, int lane) const {
    const auto [first, end] = ranges[r % ranges.size()];
    const auto counts = [first = first, end = end](int c) { return c >= first && c < end; };
    float top = -1e30F, sum = 0;
    for (int c = lane; c < x.cols(); c += kWarp) top = counts(c) ? fmaxf(top, x(r, c)) : top;
    top = WarpMax(top);
    for (int c = lane; c < x.cols(); c += kWarp)
      sum += x(r, c) = counts(c) ? expf(scale * (x(r, c) - top)) : 0;
    BlendRow(1 / WarpSum(sum), x, 0, x, x, r, lane);
  }

  float scale;
  Table<Range> ranges;
  Out x;
};

// dx = scale y (dy - y . dy).
struct RowSoftmaxBackward {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float mean = RowDot(y, gradient, r, lane);
    MapRow(gradient, r, lane, [&](int c) { return scale * y(r, c) * (gradient(r, c) - mean); });
  }

  float scale;
  In y;
  Out gradient;
};

// y = f x with f = (|x|^2 / norm)^(-1/2); or if dy is given, f dy - f^3 (x . dy) / norm x.
struct RowNormalize {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float f = 1 / sqrtf(Clamp(RowDot(x, x, r, lane) / norm, 0x1p-66F, INFINITY));
    if (dy.empty()) return BlendRow(f, x, 0, x, result, r, lane);
    BlendRow(f, dy, -f * f * f * (RowDot(x, dy, r, lane) / norm), x, result, r, lane);
  }
  void Touch(auto& touch) const { touch(x, dy, result); }

  float norm;
  In x, dy;
  Out result;
};

struct RowLimit {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float length = sqrtf(RowDot(x, x, r, lane));
    const bool is_zeroed = length > zeroed_above(r, 0);
    if (is_zeroed || length > longest) BlendRow(is_zeroed ? 0 : longest / length, x, 0, x, x, r, lane);
  }
  void Touch(auto& touch) const { touch(zeroed_above, x); }

  float longest;
  In zeroed_above;
  Out x;
};

struct WeightNorm {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    BlendRow(gain(r, 0) / sqrtf(RowDot(v, v, r, lane)), v, 0, v, w, r, lane);
  }

  In v, gain;
  Out w;
};

// With u = v / |v|:  dgain = dw . u,  dv = gain / |v| (dw - dgain u).
struct WeightNormBackward {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float length = sqrtf(RowDot(v, v, r, lane)), along = RowDot(gradient, v, r, lane) / length;
    const float scale = gain(r, 0) / length;
    BlendRow(-scale * along / length, v, scale, gradient, gradient, r, lane);
    if (lane == 0) gain_gradient(r, 0) = along;
  }

  In v, gain;
  Out gradient, gain_gradient;
};

// `kept` gets each row's mean and factor.
struct RowLayerNorm {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const auto count = static_cast<float>(x.cols());
    const float mean = RowSum(x, r, lane) / count;
    float squares = 0;
    JEBENA_UNROLL_BY(8)
    for (int c = lane; c < x.cols(); c += kWarp) squares = fmaf(x(r, c) - mean, x(r, c) - mean, squares);
    const float factor = 1 / sqrtf(WarpSum(squares) / count + epsilon);
    const auto value = [&](int c) {
      return fmaf((x(r, c) - mean) * factor, parameters(0, c), parameters(1, c));
    };
    y.halves.empty() ? MapRow(y.floats, r, lane, value) : MapRow(y.halves, r, lane, value);
    if (lane < 2) kept(r, lane) = lane == 0 ? mean : factor;
  }
  void Touch(auto& touch) const { touch(parameters, x, y, kept); }

  float epsilon;
  In parameters, x;
  EitherOut y;
  Out kept;
};

// With u the standardised x and g = gain dy:  dx = factor (g - mean(g) - u mean(u g)).
struct RowLayerNormBackward {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float mean = kept(r, 0), factor = kept(r, 1), share = 1 / static_cast<float>(x.cols());
    const auto u = [&](int c) { return (x(r, c) - mean) * factor; };
    const auto g = [&](int c) { return parameters(0, c) * dy(r, c); };
    float plain = 0, product = 0;
    JEBENA_UNROLL_BY(8)
    for (int c = lane; c < x.cols(); c += kWarp) {
      plain += g(c);
      product = fmaf(g(c), u(c), product);
    }
    plain = WarpSum(plain) * share;
    product = WarpSum(product) * share;
    MapRow(dx, r, lane, [&](int c) { return factor * fmaf(-u(c), product, g(c) - plain); });
  }
  void Touch(auto& touch) const { touch(parameters, x, kept, dy, dx); }

  In parameters, x, kept, dy;
  Out dx;
};

// The means of a and of a * b, over a row or a group of rows.
struct Means {
  double plain, product;
};

struct RowMeans {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const double plain = RowSum(a, r, lane), product = RowDot(a, b, r, lane);
    if (lane == 0) means[r] = {plain / a.cols(), product / a.cols()};
  }

  In a, b;
  DeviceArray<Means> means;
};

// Gives each row the means of its group.
struct ShareMeans {
  JEBENA_KERNEL void operator()(int group, int lane) const {
    const int first = rows.first[group], end = rows.first[group + 1];
    Means sum = {0, 0};
    for (int i = first + lane; i < end; i += kWarp) {
      sum.plain += means[rows.items[i]].plain;
      sum.product += means[rows.items[i]].product;
    }
    sum = {WarpSum(sum.plain) / (end - first), WarpSum(sum.product) / (end - first)};
    for (int i = first + lane; i < end; i += kWarp) means[rows.items[i]] = sum;
  }

  Lists<int> rows;
  DeviceArray<Means> means;
};

struct StandardizeRow {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const double mean = means[r].plain, variance = means[r].product - mean * mean;
    const auto factor = static_cast<float>(1 / sqrt((variance < 0 ? 0 : variance) + epsilon));
    const auto offset = static_cast<float>(-mean * factor);
    for (int c = lane; c < x.cols(); c += kWarp) y(r, c) = fmaf(x(r, c), factor, offset);
    if (lane == 0) factors(r, 0) = factor;
  }

  Table<Means> means;
  float epsilon;
  In x;
  Out y, factors;
};

// dx = factor (dy - mean(dy) - y mean(y dy)).
struct StandardizeRowBackward {
  JEBENA_KERNEL void operator()(int r, int lane) const {
    const float factor = factors(r, 0);
    const auto slope = static_cast<float>(-factor * means[r].product);
    const auto offset = static_cast<float>(-factor * means[r].plain);
    for (int c = lane; c < y.cols(); c += kWarp)
      dx(r, c) = fmaf(dy(r, c), factor, fmaf(y(r, c), slope, offset));
  }

  Table<Means> means;
  In y, factors, dy;
  Out dx;
};

}  // namespace jebena::gpu
