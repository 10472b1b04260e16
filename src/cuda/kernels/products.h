// Products in bf16 of block matrices as they lie: floats, at any alignment, rounded on their way into shared
// memory. That is far slower than cuBLAS at its arithmetic, but takes one launch where that takes three or
// four.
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

  static JEBENA_KERNEL bool Meets(const BlockSources::Source& s, int top, int left) {
    return s.row < top + kRows && top < s.row + s.rows && s.col < left + kCols && left < s.col + s.x.cols();
  }
  // The block that has all of the rectangle in its own rows, or kNone.
  static JEBENA_KERNEL int OnlyBlock(const BlockSources& matrix, int top, int left) {
    int only = kNone;
    JEBENA_UNROLL_BY(1)
    for (int i = 0; i < matrix.count; ++i) {
      if (!Meets(matrix.sources[i], top, left)) continue;
      if (only != kNone || !matrix.sources[i].picks.empty()) return kNone;
      only = i;
    }
    return only;
  }

  // The corner is within x.
  JEBENA_KERNEL void Load(In x, bool is_paired, int top, int left) {
    const int c = left + Col(), rows = c < x.cols() ? x.rows() - top : 0;
    JEBENA_UNROLL
    for (TwoFloats& pair : pairs) pair = {};
    if (is_paired && c + 1 < x.cols()) {
      JEBENA_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        if (Row(i) < rows) pairs[i] = x.As<TwoFloats>(top + Row(i), c);
      }
      return;
    }
    JEBENA_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      if (Row(i) < rows) pairs[i].low = x(top + Row(i), c);
      if (Row(i) < rows && c + 1 < x.cols()) pairs[i].high = x(top + Row(i), c + 1);
    }
  }

  // Any rectangle, with several times the instructions.
  JEBENA_KERNEL void Load(const BlockSources& matrix, int top, int left) {
    JEBENA_UNROLL
    for (TwoFloats& pair : pairs) pair = {};
    JEBENA_UNROLL_BY(1)
    for (int block = 0; block < matrix.count; ++block) {
      const BlockSources::Source& s = matrix.sources[block];
      const int c = left - s.col + Col();
      if (!Meets(s, top, left) || c + 1 < 0 || c >= s.x.cols()) continue;
      JEBENA_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        const int r = top - s.row + Row(i), row = r < 0 || r >= s.rows ? kNone
                                                  : s.picks.empty()    ? r
                                                                       : s.picks[r];
        if (row != kNone && c >= 0) pairs[i].low = s.x(row, c);
        if (row != kNone && c + 1 < s.x.cols()) pairs[i].high = s.x(row, c + 1);
      }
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
    if (const int only = Tile::OnlyBlock(matrix, top, left); only == kNone) {
      tile.Load(matrix, top, left);
    } else {
      const BlockSources::Source& s = matrix.sources[only];
      tile.Load(s.x, s.is_paired, top - s.row, left - s.col);
    }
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

// For EachElement, over a margin of stored halves: zeros, but for the first column of the first rows.
struct FillMargin {
  JEBENA_KERNEL void operator()(int r, int c) const { Put(margin(r, c), c == 0 && r < ones ? 1 : 0); }
  void Touch(auto& touch) const { touch(margin); }

  int ones;
  DeviceView<Half> margin;
};

// Of a block's tile of the result, and of each step along the depth.
constexpr int kProductSide = 64;

template <bool kRowsAreDepth>
struct OperandTile {
  static constexpr int kRows = kProductSide, kCols = kProductSide;
  using Held = HeldTile<kRows, kCols>;

  // Goes along the depth. Finding a block among the arguments is slow, so the last one is kept at hand.
  struct Reader {
    JEBENA_KERNEL void Load(const BlockSources& matrix, int outer, int depth) {
      const int top = kRowsAreDepth ? depth : outer, left = kRowsAreDepth ? outer : depth;
      if (kRowsAreDepth ? top + kRows > row + x.rows() : left + kCols > col + x.cols()) {
        const int only = Held::OnlyBlock(matrix, top, left);
        if (only == kNone) return held.Load(matrix, top, left);
        const BlockSources::Source& s = matrix.sources[only];
        x = s.x, row = s.row, col = s.col, is_paired = s.is_paired;
      }
      held.Load(x, is_paired, top - row, left - col);
    }

    Held held;
    In x;
    int row = 0, col = 0;
    bool is_paired = false;
  };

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
template <bool kTransposesA, bool kTransposesB>
struct TileProduct {
  static constexpr int kSide = kProductSide, kAcross = 2;
  using Left = OperandTile<kTransposesA>;
  using Right = OperandTile<!kTransposesB>;

  JEBENA_KERNEL void operator()() const {
    const int across = Pieces(p.c.cols(), kSide);
    const int top = blockIdx.x / across * kSide, left = blockIdx.x % across * kSide;
    const int own_top = threadIdx.y % 4 * kSquare, own_left = threadIdx.y / 4 * kAcross * kSquare;
    const int first = blockIdx.y * p.part_depth,
              end = p.depth - first < p.part_depth ? p.depth : first + p.part_depth;
    const bool has_work = top + own_top < p.rows && left + own_left < p.c.cols();
    typename Left::Reader next_a;
    typename Right::Reader next_b;
    Square sums[kAcross] = {};
    next_a.Load(p.a, top, first);
    next_b.Load(p.b, left, first);
    for (int k = first, turn = 0; k < end; k += kSide, turn ^= 1) {
      Left& a = Shared<Left[2], 0>()[turn];
      Right& b = Shared<Right[2], 1>()[turn];
      a.Store(next_a.held);
      b.Store(next_b.held);
      SyncBlock();
      if (k + kSide < end) {
        next_a.Load(p.a, top, k + kSide);
        next_b.Load(p.b, left, k + kSide);
      }
      JEBENA_UNROLL
      for (int d = 0; d < kSide; d += kSquare) {
        if (!has_work || k + d >= end) break;
        const Factor rows = a.template At<kLeft>(own_top, d);
        JEBENA_UNROLL
        for (int j = 0; j < kAcross; ++j)
          AddProduct(rows, b.template At<kRight>(own_left + j * kSquare, d), sums[j]);
      }
    }
    JEBENA_UNROLL
    for (int j = 0; j < kAcross; ++j) Write(sums[j], top + own_top, left + own_left + j * kSquare);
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
