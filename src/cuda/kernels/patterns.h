// The ways in which threads are laid over a matrix, and sums across them. Every sum has an order that the
// shape fixes, so results are the same from run to run.
#pragma once

#include <array>

#include "cuda/kernels/dialect.h"

namespace jebena::gpu {

// All lanes get the result.
template <class T>
JEBENA_KERNEL T WarpSum(T value) {
  JEBENA_UNROLL
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) value += ShuffleXor(value, lanes);
  return value;
}

template <class T>
JEBENA_KERNEL T WarpMax(T value) {
  JEBENA_UNROLL
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) {
    const T other = ShuffleXor(value, lanes);
    if (other > value) value = other;
  }
  return value;
}

// Each thread of a tile gets the sums over its column. Two uses in one kernel need different tags.
template <int kTag = 0, class T, int kCount>
JEBENA_KERNEL void SumDownTile(T (&values)[kCount]) {
  auto& shared = Shared<T[kCount][kTileRows][kWarp], kTag>();
  JEBENA_UNROLL
  for (int i = 0; i < kCount; ++i) shared[i][threadIdx.y][threadIdx.x] = values[i];
  SyncBlock();
  JEBENA_UNROLL
  for (int i = 0; i < kCount; ++i) {
    values[i] = 0;
    JEBENA_UNROLL
    for (int y = 0; y < kTileRows; ++y) values[i] += shared[i][y][threadIdx.x];
  }
}

template <int kTag = 0, class T>
JEBENA_KERNEL T DownTile(T value) {
  T values[] = {value};
  SumDownTile<kTag>(values);
  return values[0];
}

// op(r, c) for each element. Neighbouring threads take neighbouring columns.
//
// An op that memory bounds has op(r, c, op.Read(r, c)). A thread then reads for all of its rows before it
// writes, since a load cannot pass a store.
template <class Op>
struct EachElement {
  static constexpr int kMostRows = 4;

  JEBENA_KERNEL void operator()() const {
    const int c = blockIdx.x % col_tiles * blockDim.x + threadIdx.x;
    if (c >= cols) return;
    int r = blockIdx.x / col_tiles * blockDim.y * rows_per_thread + threadIdx.y;
    if constexpr (requires { op.Read(r, c); }) {
      decltype(op.Read(r, c)) inputs[kMostRows] = {};
      const auto has = [&](int i) { return i < rows_per_thread && r + i * blockDim.y < rows; };
      JEBENA_UNROLL
      for (int i = 0; i < kMostRows; ++i) {
        if (has(i)) inputs[i] = op.Read(r + i * blockDim.y, c);
      }
      JEBENA_UNROLL
      for (int i = 0; i < kMostRows; ++i) {
        if (has(i)) op(r + i * blockDim.y, c, inputs[i]);
      }
    } else {
      for (int i = 0; i < rows_per_thread && r < rows; ++i, r += blockDim.y) op(r, c);
    }
  }
  void Touch(auto& touch) const { touch(op); }

  Op op;
  int rows, cols, col_tiles, rows_per_thread;
};

template <int kCount>
using Floats = std::array<float, kCount>;

// op(r, lane) for each row, by a whole warp.
template <class Op>
struct EachRow {
  JEBENA_KERNEL void operator()() const {
    const int r = blockIdx.x * kTileRows + threadIdx.y;
    if (r < rows) op(r, threadIdx.x);
  }
  void Touch(auto& touch) const { touch(op); }

  Op op;
  int rows;
};

// op(r, thread) for each row, by a whole block.
template <class Op>
struct EachLongRow {
  JEBENA_KERNEL void operator()() const { op(blockIdx.x, threadIdx.y * kWarp + threadIdx.x); }
  void Touch(auto& touch) const { touch(op); }

  Op op;
};

// Joins the values of the kThreads that share a row, a warp or a block. Two uses need different tags.
template <int kThreads, int kTag, class T, class Join>
JEBENA_KERNEL T AlongRow(T value, Join join) {
  JEBENA_UNROLL
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) value = join(value, ShuffleXor(value, lanes));
  if constexpr (kThreads > kWarp) {
    auto& of_warps = Shared<T[kTileRows], kTag>();
    if (threadIdx.x == 0) of_warps[threadIdx.y] = value;
    SyncBlock();
    value = of_warps[0];
    JEBENA_UNROLL
    for (int y = 1; y < kTileRows; ++y) value = join(value, of_warps[y]);
  }
  return value;
}

// The sum of term(r, c) over all elements, as a part for each block.
template <class Term>
struct SumElements {
  static constexpr int kRowsAtOnce = 4 * kTileRows;

  JEBENA_KERNEL void operator()() const {
    const int col_tiles = Pieces(cols, kWarp), tiles = col_tiles * Pieces(rows, kRowsAtOnce);
    float sum = 0;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const int c = tile % col_tiles * kWarp + threadIdx.x,
                top = tile / col_tiles * kRowsAtOnce + threadIdx.y;
      JEBENA_UNROLL
      for (int down = 0; down < kRowsAtOnce; down += kTileRows) {
        if (top + down < rows && c < cols) sum += term(top + down, c);
      }
    }
    const double of_column = DownTile(sum);
    if (threadIdx.y != 0) return;
    const double total = WarpSum(of_column);
    if (threadIdx.x == 0) parts[blockIdx.x] = total;
  }
  void Touch(auto& touch) const { touch(term, parts); }

  Term term;
  int rows, cols;
  DeviceArray<double> parts;
};

// The sums down each column of Terms::kKinds terms, in two launches. In the first a block sums a slab of
// rows, and writes a row of `parts` for each kind.
template <class Terms>
struct SumSlabs {
  JEBENA_KERNEL void operator()() const {
    const int c = blockIdx.x * kWarp + threadIdx.x, top = blockIdx.y * slab_rows;
    const int bottom = c >= parts.cols() ? 0 : rows - top < slab_rows ? rows : top + slab_rows;
    float sums[Terms::kKinds] = {};
    JEBENA_UNROLL_BY(4)
    for (int r = top + threadIdx.y; r < bottom; r += kTileRows) terms(r, c, sums);
    SumDownTile(sums);
    if (threadIdx.y != 0 || c >= parts.cols()) return;
    JEBENA_UNROLL
    for (int kind = 0; kind < Terms::kKinds; ++kind) parts(blockIdx.y * Terms::kKinds + kind, c) = sums[kind];
  }
  void Touch(auto& touch) const { touch(terms, parts); }

  Terms terms;
  int rows, slab_rows;
  Out parts;
};

// The second adds the parts in double precision, and calls finish(c, sums).
template <class Finish>
struct FinishColumns {
  JEBENA_KERNEL void operator()() const {
    const int c = blockIdx.x * kWarp + threadIdx.x,
              slabs = c < parts.cols() ? parts.rows() / Finish::kKinds : 0;
    double sums[Finish::kKinds] = {};
    for (int slab = threadIdx.y; slab < slabs; slab += kTileRows) {
      JEBENA_UNROLL
      for (int kind = 0; kind < Finish::kKinds; ++kind) sums[kind] += parts(slab * Finish::kKinds + kind, c);
    }
    SumDownTile(sums);
    if (threadIdx.y == 0 && c < parts.cols()) finish(c, sums);
  }
  void Touch(auto& touch) const { touch(finish, parts); }

  Finish finish;
  In parts;
};

// Unlike fmaxf and fminf, these keep a NaN, which must reach the objective to be noticed.
JEBENA_KERNEL float Clamp(float x, float lower, float upper) {
  return x < lower ? lower : x > upper ? upper : x;
}
JEBENA_KERNEL float Rectified(bool rectify, float x) { return rectify && x < 0 ? 0 : x; }

JEBENA_KERNEL float Sigmoid(float x) { return 1 / (1 + expf(-x)); }

}  // namespace jebena::gpu
