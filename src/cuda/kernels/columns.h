// Batch norm, and the other operations that sum down columns or over a whole matrix.
#pragma once

#include "cuda/kernels/patterns.h"
#include "device/orthonormal_rule.h"

namespace jebena::gpu {

// The terms for SumSlabs: r, r * r and [r > 0].
struct MomentTerms {
  static constexpr int kKinds = 3;
  JEBENA_KERNEL void operator()(int r, int c, float (&sums)[kKinds]) const {
    const float value = Rectified(rectify, x(r, c));
    sums[0] += value;
    sums[1] = fmaf(value, value, sums[1]);
    sums[2] += value > 0 ? 1.0F : 0.0F;
  }
  void Touch(auto& touch) const { touch(x); }

  bool rectify;
  In x;
};

struct SquareTerms {
  static constexpr int kKinds = 1;
  JEBENA_KERNEL void operator()(int r, int c, float (&sums)[kKinds]) const {
    sums[0] = fmaf(x(r, c), x(r, c), sums[0]);
  }
  void Touch(auto& touch) const { touch(x); }

  In x;
};

// dy and dy * r.
struct GradientTerms {
  static constexpr int kKinds = 2;
  JEBENA_KERNEL void operator()(int r, int c, float (&sums)[kKinds]) const {
    const float gradient = dy(r, c);
    sums[0] += gradient;
    sums[1] = fmaf(gradient, Rectified(rectify, x(r, c)), sums[1]);
  }
  void Touch(auto& touch) const { touch(x, dy); }

  bool rectify;
  In x, dy;
};

// Those of a layer norm's gain and offset. `kept` has each row's mean and factor.
struct LayerNormTerms {
  static constexpr int kKinds = 2;
  JEBENA_KERNEL void operator()(int r, int c, float (&sums)[kKinds]) const {
    sums[0] = fmaf(dy(r, c), (x(r, c) - kept(r, 0)) * kept(r, 1), sums[0]);
    sums[1] += dy(r, c);
  }
  void Touch(auto& touch) const { touch(x, kept, dy); }

  In x, kept, dy;
};

// A filter's gradient, with its rows side by side: the bias is a last tap that meets 1.
struct FilterTerms {
  static constexpr int kKinds = 1;
  JEBENA_KERNEL void operator()(int r, int place, float (&sums)[kKinds]) const {
    const int tap = place / dy.cols(), c = place % dy.cols();
    if (tap == sources.rows()) {
      sums[0] += dy(r, c);
    } else if (sources(tap, r) != kNone) {
      sums[0] = fmaf(x(sources(tap, r), c), dy(r, c), sums[0]);
    }
  }

  DeviceView<const int> sources;
  In x, dy;
};

struct KeepFilterSums {
  static constexpr int kKinds = 1;
  JEBENA_KERNEL void operator()(int place, const double (&sums)[kKinds]) const {
    gradient(place / gradient.cols(), place % gradient.cols()) = static_cast<float>(sums[0]);
  }

  Out gradient;
};

template <class T>
struct KeepSums {
  static constexpr int kKinds = 2;
  JEBENA_KERNEL void operator()(int c, const double (&sums)[kKinds]) const {
    JEBENA_UNROLL
    for (int kind = 0; kind < kKinds; ++kind) kept(kind, c) = static_cast<T>(sums[kind]);
  }
  void Touch(auto& touch) const { touch(kept); }

  DeviceView<T> kept;
};

// y = r * scale + offset going forwards; dr = dy * scale + r * slope + offset going backwards.
struct alignas(16) ColumnMap {
  float scale, offset, slope, repair;
};

// An Activation. Each view is one row.
struct ColumnNorm {
  JEBENA_KERNEL double Mean(int c) const { return normalizes ? mean(0, c) : 0; }
  JEBENA_KERNEL double Variance(int c) const { return normalizes ? double{variance(0, c)} + epsilon : 1; }
  JEBENA_KERNEL double Scale(int c) const { return normalizes ? target_rms / sqrt(Variance(c)) : 1; }
  void Touch(auto& touch) const { touch(mean, variance, active_share, repair); }

  bool normalizes;
  float epsilon, target_rms;
  Out mean, variance, active_share, repair;
};

// With 0 rows, nothing was measured.
struct MakeForwardMap {
  static constexpr int kKinds = MomentTerms::kKinds;
  JEBENA_KERNEL void operator()(int c, const double (&sums)[kKinds]) const {
    if (rows > 0) {
      const double mean = sums[0] / rows, variance = sums[1] / rows - mean * mean;
      norm.mean(0, c) = static_cast<float>(mean);
      norm.variance(0, c) = static_cast<float>(variance < 0 ? 0 : variance);
      norm.active_share(0, c) = static_cast<float>(sums[2] / rows);
    }
    const double scale = norm.Scale(c);
    maps[c] = {static_cast<float>(scale), static_cast<float>(-norm.Mean(c) * scale), 0, 0};
  }
  void Touch(auto& touch) const { touch(norm, maps); }

  ColumnNorm norm;
  int rows;
  DeviceArray<ColumnMap> maps;
};

struct MakeBackwardMap {
  static constexpr int kKinds = GradientTerms::kKinds;
  JEBENA_KERNEL void operator()(int c, const double (&sums)[kKinds]) const {
    const double scale = norm.Scale(c), mean = norm.Mean(c);
    const double slope = rows > 0 ? -scale * (sums[1] - mean * sums[0]) / (rows * norm.Variance(c)) : 0;
    const double offset = rows > 0 ? -scale * sums[0] / rows - slope * mean : 0;
    maps[c] = {static_cast<float>(scale), static_cast<float>(offset), static_cast<float>(slope),
               norm.repair(0, c)};
  }
  void Touch(auto& touch) const { touch(norm, maps); }

  ColumnNorm norm;
  int rows;
  DeviceArray<ColumnMap> maps;
};

// ReLU, batch norm and bypass in one pass.
struct MapColumns {
  JEBENA_KERNEL Floats<2> Read(int r, int c) const { return {x(r, c), bypass.empty() ? 0 : bypass(r, c)}; }
  JEBENA_KERNEL void operator()(int r, int c, Floats<2> read) const {
    const ColumnMap map = maps[c];
    y(r, c) = fmaf(read[1], bypass_scale, fmaf(Rectified(rectify, read[0]), map.scale, map.offset));
  }
  void Touch(auto& touch) const { touch(maps, x, bypass, y); }

  bool rectify;
  Table<ColumnMap> maps;
  In x, bypass;
  float bypass_scale;
  Out y;
};

struct MapColumnsBackward {
  JEBENA_KERNEL Floats<2> Read(int r, int c) const { return {x(r, c), dy(r, c)}; }
  JEBENA_KERNEL void operator()(int r, int c, Floats<2> read) const {
    const ColumnMap map = maps[c];
    const float value = read[0], gradient = fmaf(read[1], map.scale, fmaf(value, map.slope, map.offset));
    dx(r, c) = (!rectify || value > 0 ? gradient : 0) + map.repair;
  }
  void Touch(auto& touch) const { touch(maps, x, dy, dx); }

  bool rectify;
  Table<ColumnMap> maps;
  In x, dy;
  Out dx;
};

// For EachRow, with a warp for each gain: adds the GradientTerms of the columns that share it.
struct FoldGainGradient {
  JEBENA_KERNEL void operator()(int gain, int lane) const {
    double by_offset = 0, by_gain = 0;
    for (int c = gain + lane * gradient.cols(); c < sums.cols(); c += kWarp * gradient.cols()) {
      by_offset += sums(0, c);
      by_gain += sums(1, c);
    }
    by_offset = WarpSum(by_offset);
    by_gain = WarpSum(by_gain);
    if (lane != 0) return;
    gradient(0, gain) = static_cast<float>(by_gain);
    gradient(1, gain) = static_cast<float>(by_offset);
  }

  DeviceView<const double> sums;
  Out gradient;
};

struct SquareTerm {
  JEBENA_KERNEL float operator()(int r, int c) const { return x(r, c) * x(r, c); }
  void Touch(auto& touch) const { touch(x); }

  In x;
};

// One tile does it all: P has the order of a bottleneck.
struct SubtractTarget {
  JEBENA_KERNEL void operator()() const {
    double traces[2] = {};
    for (int r = threadIdx.y; r < p.rows(); r += kTileRows) {
      for (int c = threadIdx.x; c < p.cols(); c += kWarp) {
        const double value = p(r, c);
        traces[0] += r == c ? value : 0;
        traces[1] += value * value;
      }
    }
    SumDownTile(traces);
    if (threadIdx.y != 0) return;
    const double trace = WarpSum(traces[0]), trace_of_square = WarpSum(traces[1]);
    const OrthonormalRule rule(scale, p.rows(), trace, trace_of_square);
    for (int i = threadIdx.x; i < p.rows(); i += kWarp) p(i, i) -= rule.target;
    if (threadIdx.x == 0) factor(0, 0) = rule.factor;
  }

  float scale;
  Out p, factor;
};

}  // namespace jebena::gpu
