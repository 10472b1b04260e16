// Products in bf16 of block matrices as they lie: floats, at any alignment, rounded on their way into shared
// memory. That is slower than cuBLAS at its arithmetic, but takes no copies.
#pragma once

#include "cuda/kernels/fragments.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// A block matrix. It is zero beyond its blocks.
struct BlockSources {
  static constexpr int kMost = 8;
  struct Source {
    In x;
    Table<int> picks;  // With none, all rows.
    int row, col, rows;
    bool is_paired;  // Whether the even columns of the matrix are aligned for TwoFloats.
  };

  void Touch(auto& touch) const {
    for (int i = 0; i < count; ++i) touch(sources[i].x, sources[i].picks);
  }

  Several<Source, kMost> sources;
  int count;
};

// A rectangle of such a matrix, in the registers of a block.
template <int kRows, int kCols>
struct HeldTile {
  static constexpr int kAcross = kCols / 2, kDown = kBlockThreads / kAcross, kPairs = kRows / kDown;

  static JEBENA_KERNEL int Row(int i) { return (threadIdx.y * kWarp + threadIdx.x) / kAcross + i * kDown; }
  static JEBENA_KERNEL int Col() { return (threadIdx.y * kWarp + threadIdx.x) % kAcross * 2; }

  JEBENA_KERNEL void Load(const BlockSources& matrix, int top, int left) {
    JEBENA_UNROLL
    for (TwoFloats& pair : pairs) pair = {};
    JEBENA_UNROLL_BY(1)
    for (int i = 0; i < matrix.count; ++i) {
      const BlockSources::Source& s = matrix.sources[i];
      if (s.row < top + kRows && top < s.row + s.rows && s.col < left + kCols && left < s.col + s.x.cols())
        LoadFrom(s, top - s.row, left - s.col + Col());
    }
  }

  JEBENA_KERNEL void LoadFrom(const BlockSources::Source& s, int top, int c) {
    int rows[kPairs];
    JEBENA_UNROLL
    for (int i = 0; i < kPairs; ++i) rows[i] = top + Row(i) < s.rows ? top + Row(i) : kNone;
    if (!s.picks.empty()) {
      JEBENA_UNROLL
      for (int& r : rows) r = r < 0 ? kNone : s.picks[r];
    }
    const bool has_low = c >= 0 && c < s.x.cols(), has_high = c + 1 >= 0 && c + 1 < s.x.cols();
    if (s.is_paired && has_low && has_high) {
      JEBENA_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        if (rows[i] >= 0) pairs[i] = s.x.As<TwoFloats>(rows[i], c);
      }
      return;
    }
    JEBENA_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      if (rows[i] >= 0 && has_low) pairs[i].low = s.x(rows[i], c);
      if (rows[i] >= 0 && has_high) pairs[i].high = s.x(rows[i], c + 1);
    }
  }

  JEBENA_KERNEL Pair Rounded(int i) const { return RoundPair(pairs[i].low, pairs[i].high); }

  TwoFloats pairs[kPairs];
};

// A plain copy for cuBLAS. It may be larger than the matrix, and has an even width.
struct RoundBlocks {
  static constexpr int kRows = 32, kCols = 128;

  JEBENA_KERNEL void operator()() const {
    using Tile = HeldTile<kRows, kCols>;
    const int across = Pieces(halves.cols(), kCols);
    const int top = blockIdx.x / across * kRows, left = blockIdx.x % across * kCols;
    Tile tile;
    tile.Load(matrix, top, left);
    JEBENA_UNROLL
    for (int i = 0; i < Tile::kPairs; ++i) {
      const int r = top + Tile::Row(i), c = left + Tile::Col();
      if (r < halves.rows() && c < halves.cols()) halves.As<Pair>(r, c) = tile.Rounded(i);
    }
  }
  void Touch(auto& touch) const { touch(matrix, halves); }

  BlockSources matrix;
  DeviceView<Half> halves;
};

// One step's share of an operand: kOuter of the side that it has in common with the result, by kDepth.
template <int kOuter, int kDepth, bool kRowsAreDepth>
struct OperandTile {
  static constexpr int kRows = kRowsAreDepth ? kDepth : kOuter, kCols = kRowsAreDepth ? kOuter : kDepth;
  using Held = HeldTile<kRows, kCols>;

  static JEBENA_KERNEL void Load(const BlockSources& matrix, int outer, int depth, Held& held) {
    held.Load(matrix, kRowsAreDepth ? depth : outer, kRowsAreDepth ? outer : depth);
  }
  JEBENA_KERNEL void Store(const Held& held) {
    JEBENA_UNROLL
    for (int i = 0; i < Held::kPairs; ++i)
      reinterpret_cast<Pair&>(halves[Held::Row(i)][Held::Col()]) = held.Rounded(i);
  }
  template <Side kSide>
  JEBENA_KERNEL Factor At(int outer, int depth) const {
    return LoadFactor<kSide, kRowsAreDepth>(kRowsAreDepth ? &halves[depth][outer] : &halves[outer][depth],
                                            kCols + kRowGap);
  }

  alignas(Octet) Half halves[kRows][kCols + kRowGap];
};

// c = alpha op(a) op(b) + beta c. The grid is the tiles of c by parts of the depth; each part has its own
// `rows` of c, for AddParts.
struct ProductArguments {
  void Touch(auto& touch) const { touch(a, b, c); }

  BlockSources a, b;
  Out c;
  int rows, depth, part_depth;
  float alpha, beta;
  bool is_paired;  // Of c.
};

// The warps lie four down and two across a tile. The next step's floats are on their way during each step.
template <int kSide, bool kTransposesA, bool kTransposesB>
struct TileProduct {
  static constexpr int kDepth = 4096 / kSide, kDown = kSide / 4 / kSquare, kAcross = kSide / 2 / kSquare;
  using Left = OperandTile<kSide, kDepth, kTransposesA>;
  using Right = OperandTile<kSide, kDepth, !kTransposesB>;

  JEBENA_KERNEL void operator()() const {
    const int across = Pieces(p.c.cols(), kSide);
    const int top = blockIdx.x / across * kSide, left = blockIdx.x % across * kSide;
    const int own_top = threadIdx.y % 4 * kDown * kSquare, own_left = threadIdx.y / 4 * kAcross * kSquare;
    const int first = blockIdx.y * p.part_depth,
              end = p.depth - first < p.part_depth ? p.depth : first + p.part_depth;
    const bool has_work = top + own_top < p.rows && left + own_left < p.c.cols();
    typename Left::Held next_a;
    typename Right::Held next_b;
    Square sums[kDown][kAcross] = {};
    Left::Load(p.a, top, first, next_a);
    Right::Load(p.b, left, first, next_b);
    for (int k = first, turn = 0; k < end; k += kDepth, turn ^= 1) {
      Left& a = Shared<Left[2], 0>()[turn];
      Right& b = Shared<Right[2], 1>()[turn];
      a.Store(next_a);
      b.Store(next_b);
      SyncBlock();
      if (k + kDepth < end) {
        Left::Load(p.a, top, k + kDepth, next_a);
        Right::Load(p.b, left, k + kDepth, next_b);
      }
      JEBENA_UNROLL
      for (int d = 0; d < kDepth; d += kSquare) {
        if (has_work && k + d < end) Multiply(a, own_top, b, own_left, d, sums);
      }
    }
    JEBENA_UNROLL
    for (int i = 0; i < kDown * kAcross; ++i)
      Write(sums[i / kAcross][i % kAcross], top + own_top + i / kAcross * kSquare,
            left + own_left + i % kAcross * kSquare);
  }

  static JEBENA_KERNEL void Multiply(const Left& a, int top, const Right& b, int left, int depth,
                                     Square (&sums)[kDown][kAcross]) {
    Factor lefts[kDown];
    JEBENA_UNROLL
    for (int i = 0; i < kDown; ++i) lefts[i] = a.template At<kLeft>(top + i * kSquare, depth);
    JEBENA_UNROLL
    for (int j = 0; j < kAcross; ++j) {
      const Factor right = b.template At<kRight>(left + j * kSquare, depth);
      JEBENA_UNROLL
      for (int i = 0; i < kDown; ++i) AddProduct(lefts[i], right, sums[i][j]);
    }
  }

  // All loads come before any store, which might otherwise hold up the next.
  JEBENA_KERNEL void Write(const Square& sums, int top, int left) const {
    const Out c = p.c.Rows(blockIdx.y * p.rows, p.rows);
    float old[4][2] = {};
    JEBENA_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int r = top + RowInSquare(i / 2), col = left + ColInSquare(i / 2) + i % 2;
      if (p.beta != 0 && r < c.rows() && col < c.cols()) old[i / 2][i % 2] = c(r, col);
    }
    JEBENA_UNROLL
    for (int q = 0; q < 4; ++q) {
      const int r = top + RowInSquare(q), col = left + ColInSquare(q);
      const TwoFloats values = {fmaf(old[q][0], p.beta, p.alpha * sums.quarters[q][0]),
                                fmaf(old[q][1], p.beta, p.alpha * sums.quarters[q][1])};
      if (r >= c.rows() || col >= c.cols()) continue;
      if (p.is_paired && col + 1 < c.cols()) {
        c.As<TwoFloats>(r, col) = values;
        continue;
      }
      c(r, col) = values.low;
      if (col + 1 < c.cols()) c(r, col + 1) = values.high;
    }
  }
  void Touch(auto& touch) const { touch(p); }

  ProductArguments p;
};

// For EachElement.
struct AddParts {
  JEBENA_KERNEL void operator()(int r, int col) const {
    float sum = beta == 0 ? 0 : beta * c(r, col);
    JEBENA_UNROLL_BY(8)
    for (int row = r; row < parts.rows(); row += c.rows()) sum += parts(row, col);
    c(r, col) = sum;
  }
  void Touch(auto& touch) const { touch(parts, c); }

  In parts;
  float beta;
  Out c;
};

}  // namespace jebena::gpu
