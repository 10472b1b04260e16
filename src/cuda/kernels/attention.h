// Fused attention in bf16; device/attention.h has the formulas. A block owns a tile of queries, or of keys,
// of one head. The tiles of the other kind pass through shared memory, and the weights never leave the
// registers.
//
// The forward pass keeps the greatest score of each query so far, and rescales its sums when that grows
// (Milakov and Gimelshein, 2018; Dao et al., 2022). With L = log sum exp and D = dY . Y for each query,
//
//   P = exp(S / sqrt(size) - L),   dS = P (dP - D) / sqrt(size).
//
// The backward pass makes P twice, for the queries and for the keys, so that no two blocks add to one row.
#pragma once

#include "cuda/kernels/fragments.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// Smaller heads are filled up with zeros, as is the last tile of each sequence.
constexpr int kHeadSize = 64, kAttentionRows = 64, kAttentionWarps = kAttentionRows / kSquare;
constexpr int kHeadSquares = kHeadSize / kSquare;

struct RowRange {
  int first, end;
};

// Of a query and head; in base 2.
struct alignas(8) QueryTerms {
  float log_sum, mean;  // L and D.
};

// Two matrices with rows in common. Their packed rows are by head, and then by sequence and time.
struct PackedHeads {
  JEBENA_KERNEL int Row(int head, int place) const { return head * static_cast<int>(rows.size()) + place; }
  void Touch(auto& touch) const { touch(rows, first, second); }

  Table<int> rows;  // The row of each place, or kNone.
  DeviceView<Half> first, second;
};

// For EachElement, over the places and the pairs of all heads, so that a warp has one head of one row. The
// second matrix may be empty. If it is dY, then Y is given too.
struct PackHeads {
  static_assert(kHeadSize == 2 * kWarp);
  // As it is stored, so that no load waits for another.
  struct EitherPair {
    TwoFloats floats;
    Pair halves;
  };
  struct Pairs {
    EitherPair first, second;
    TwoFloats y;
  };

  JEBENA_KERNEL Pairs Read(int place, int pair) const {
    const int row = packed.rows[place], c = pair % kWarp * 2, col = pair / kWarp * size + c;
    const auto pair_of = [&](In x) {
      const bool is_read = row != kNone && !x.empty();
      return TwoFloats{is_read && c < size ? x(row, col) : 0, is_read && c + 1 < size ? x(row, col + 1) : 0};
    };
    const auto either = [&](const EitherIn& x) {
      const bool has_halves = row != kNone && c < size && !x.halves.empty();
      return EitherPair{pair_of(x.floats), has_halves ? x.halves.As<Pair>(row, col) : Pair{}};
    };
    return {either(first), either(second), pair_of(y)};
  }
  JEBENA_KERNEL void operator()(int place, int pair, const Pairs& read) const {
    const int head = pair / kWarp, r = packed.Row(head, place), c = pair % kWarp * 2;
    // One of the two is 0.
    const auto rounded = [](const EitherPair& p) {
      return Pair{p.halves.bits | RoundPair(p.floats.low, p.floats.high).bits};
    };
    packed.first.As<Pair>(r, c) = rounded(read.first);
    if (!second.empty()) packed.second.As<Pair>(r, c) = rounded(read.second);
    if (y.empty()) return;
    const TwoFloats dy = read.second.floats;
    const float mean = WarpSum(fmaf(dy.low, read.y.low, dy.high * read.y.high));
    if (c == 0)
      terms[r] = {packed.rows[place] == kNone ? INFINITY : log_sums(packed.rows[place], head), mean};
  }
  void Touch(auto& touch) const { touch(first, second, y, log_sums, packed, terms); }

  int size;
  EitherIn first, second;
  In y, log_sums;
  PackedHeads packed;
  DeviceArray<QueryTerms> terms;
};

// What the three kernels have in common. The grid is the own tiles by the heads.
struct AttentionSweep {
  using Tile = Half[kAttentionRows][kHeadSize + kRowGap];
  struct Tiles {
    alignas(Octet) Tile first, second;
  };
  using Factors = Factor[kHeadSquares];
  using Sums = Square[kHeadSquares];

  // Of a lane's top or bottom row.
  JEBENA_KERNEL int Place(int quarter) const {
    return blockIdx.x * kAttentionRows + threadIdx.y * kSquare + RowInSquare(quarter);
  }
  JEBENA_KERNEL bool HasWork() const {
    return own.rows[blockIdx.x * kAttentionRows + threadIdx.y * kSquare] != kNone;
  }

  JEBENA_KERNEL void LoadOwn(DeviceView<Half> matrix, Factors& factors) const {
    JEBENA_UNROLL
    for (int i = 0; i < 4 * kHeadSquares; ++i)
      factors[i / 4].quarters[i % 4] =
          matrix.As<Pair>(own.Row(blockIdx.y, Place(i % 4)), i / 4 * kSquare + ColInSquare(i % 4));
  }

  // use(place, tiles) for each tile of the others, while the next is copied.
  template <class Use>
  JEBENA_KERNEL void ForOthers(Use use) const {
    const RowRange range = met[blockIdx.x];
    const bool has_work = HasWork();
    auto& tiles = Shared<Tiles[2], 0>();
    int place = range.first / kAttentionRows * kAttentionRows;
    if (place < range.end) Copy(place, tiles[0]);
    for (int turn = 0; place < range.end; place += kAttentionRows, turn ^= 1) {
      AwaitCopies();
      SyncBlock();
      if (place + kAttentionRows < range.end) Copy(place + kAttentionRows, tiles[turn ^ 1]);
      if (has_work) use(place, tiles[turn]);
    }
  }

  JEBENA_KERNEL void Copy(int place, Tiles& tiles) const {
    constexpr int kAcross = kHeadSize / 8, kDown = kAttentionWarps * kWarp / kAcross;
    const int thread = threadIdx.y * kWarp + threadIdx.x, c = thread % kAcross * 8;
    JEBENA_UNROLL
    for (int i = 0; i < kAttentionRows / kDown; ++i) {
      const int r = thread / kAcross + i * kDown, row = others.Row(blockIdx.y, place + r);
      StartCopy(others.first.As<Octet>(row, c), &tiles.first[r][c]);
      StartCopy(others.second.As<Octet>(row, c), &tiles.second[r][c]);
    }
  }

  // The dot products of the own rows with 16 of a tile's.
  static JEBENA_KERNEL Square Dots(const Factors& factors, const Tile& tile, int first) {
    Square dots = {};
    JEBENA_UNROLL
    for (int i = 0; i < kHeadSquares; ++i)
      AddProduct(factors[i], LoadFactor<kRight, false>(&tile[first][i * kSquare], kHeadSize + kRowGap), dots);
    return dots;
  }

  // Adds those 16, so weighted.
  static JEBENA_KERNEL void AddRows(const Square& weights, const Tile& tile, int first, Sums& sums) {
    const Factor rounded = Rounded(weights);
    JEBENA_UNROLL
    for (int i = 0; i < kHeadSquares; ++i)
      AddProduct(rounded, LoadFactor<kRight, true>(&tile[first][i * kSquare], kHeadSize + kRowGap), sums[i]);
  }

  // Gives -infinity to the pairs that do not meet. Most tiles have none.
  template <bool kOwnsKeys>
  JEBENA_KERNEL void Mask(int first, Square& dots) const {
    JEBENA_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int mine = Place(i / 2), other = first + ColInSquare(i / 2) + i % 2,
                key = kOwnsKeys ? mine : other;
      const RowRange keys = seen.empty() ? met[blockIdx.x] : seen[kOwnsKeys ? other : mine];
      if (key < keys.first || key >= keys.end) dots.quarters[i / 2][i % 2] = -INFINITY;
    }
  }
  template <bool kOwnsKeys>
  JEBENA_KERNEL bool NeedsMask(int place) const {
    return !seen.empty() || (!kOwnsKeys && place + kAttentionRows > met[blockIdx.x].end);
  }

  template <class T>
  JEBENA_KERNEL void Write(const Sums& sums, float top_factor, float bottom_factor,
                           DeviceView<T> target) const {
    const int rows[] = {own.rows[Place(0)], own.rows[Place(1)]};
    JEBENA_UNROLL
    for (int i = 0; i < 4 * kHeadSquares; ++i) {
      const int quarter = i % 4, r = rows[i % 2], c = i / 4 * kSquare + ColInSquare(quarter),
                col = blockIdx.y * size + c;
      if (r == kNone || c >= size || target.empty()) continue;
      const float factor = i % 2 == 0 ? top_factor : bottom_factor;
      const float low = sums[i / 4].quarters[quarter][0] * factor,
                  high = sums[i / 4].quarters[quarter][1] * factor;
      if constexpr (std::same_as<T, Half>) {
        target.template As<Pair>(r, col) = RoundPair(low, high);
      } else {
        target(r, col) = low;
        if (c + 1 < size) target(r, col + 1) = high;
      }
    }
  }
  JEBENA_KERNEL void Write(const Sums& sums, float factor, const EitherOut& target) const {
    target.halves.empty() ? Write(sums, factor, factor, target.floats)
                          : Write(sums, factor, factor, target.halves);
  }
  void Touch(auto& touch) const {
    for (const PackedHeads& side : {own, others})
      touch(side.rows, DeviceView<const Half>(side.first), DeviceView<const Half>(side.second));
    touch(met, seen);
  }

  PackedHeads own, others;
  Table<RowRange> met;  // By own tile: the places of the others.
  Table<RowRange>
      seen;  // By the place of a query: those of its keys. With none, it sees all that its tile meets.
  int size;
  float scale, exponent_scale;  // The latter is for base 2.
};

// Over the four lanes that share a row of a square.
template <class Join>
JEBENA_KERNEL float AcrossRow(float value, Join join) {
  value = join(value, ShuffleXor(value, 1));
  return join(value, ShuffleXor(value, 2));
}

struct AttendForward {
  static constexpr int kSquares = kAttentionRows / kSquare;
  // For a lane's two rows. Each lane sums its own columns.
  struct Progress {
    float tops[2] = {-1e30F, -1e30F}, totals[2] = {};
    AttentionSweep::Sums sums = {};
  };

  JEBENA_KERNEL void operator()() const {
    AttentionSweep::Factors queries;
    s.LoadOwn(s.own.first, queries);
    Progress now;
    s.ForOthers([&](int place, const AttentionSweep::Tiles& tiles) {
      Square scores[kSquares];
      JEBENA_UNROLL
      for (int j = 0; j < kSquares; ++j) scores[j] = s.Dots(queries, tiles.first, j * kSquare);
      if (s.NeedsMask<false>(place)) {
        JEBENA_UNROLL
        for (int j = 0; j < kSquares; ++j) s.Mask<false>(place + j * kSquare, scores[j]);
      }
      Weigh(0, scores, now);
      Weigh(1, scores, now);
      JEBENA_UNROLL
      for (int j = 0; j < kSquares; ++j) s.AddRows(scores[j], tiles.second, j * kSquare, now.sums);
    });
    JEBENA_UNROLL
    for (int half = 0; half < 2; ++half) {
      now.totals[half] = AcrossRow(now.totals[half], [](float a, float b) { return a + b; });
      const int row = s.own.rows[s.Place(half)];
      if (row != kNone && threadIdx.x % 4 == 0 && !log_sums.empty())
        log_sums(row, blockIdx.y) = now.tops[half] + log2f(now.totals[half]);
    }
    s.Write(now.sums, 1 / now.totals[0], 1 / now.totals[1], y);
  }

  // Turns the scores of the top or the bottom row into weights.
  JEBENA_KERNEL void Weigh(int half, Square (&scores)[kSquares], Progress& now) const {
    const auto at = [half](Square* squares, int i) -> float& {
      return squares[i / 4].quarters[(i & 2) + half][i % 2];
    };
    float top = -INFINITY;
    JEBENA_UNROLL
    for (int i = 0; i < 4 * kSquares; ++i) top = fmaxf(top, at(scores, i));
    top = fmaxf(now.tops[half],
                s.exponent_scale * AcrossRow(top, [](float a, float b) { return fmaxf(a, b); }));
    const float kept = QuickExp2(now.tops[half] - top);
    now.tops[half] = top;
    now.totals[half] *= kept;
    JEBENA_UNROLL
    for (int i = 0; i < 4 * kSquares; ++i)
      now.totals[half] += at(scores, i) = QuickExp2(fmaf(at(scores, i), s.exponent_scale, -top));
    JEBENA_UNROLL
    for (int i = 0; i < 4 * kHeadSquares; ++i) at(now.sums, i) *= kept;
  }
  void Touch(auto& touch) const { touch(s, y, log_sums); }

  AttentionSweep s;
  Out y, log_sums;
};

// One side has Q and dY, and the other K and V. The owner of the keys sees P and dS transposed.
template <bool kOwnsKeys>
struct AttendBackwards {
  JEBENA_KERNEL void operator()() const {
    AttentionSweep::Factors firsts, seconds;
    s.LoadOwn(s.own.first, firsts);
    s.LoadOwn(s.own.second, seconds);
    QueryTerms own_terms[2] = {};
    JEBENA_UNROLL
    for (int half = 0; half < 2 && !kOwnsKeys; ++half)
      own_terms[half] = terms[s.own.Row(blockIdx.y, s.Place(half))];
    AttentionSweep::Sums first_sums = {}, second_sums = {};
    const auto add = [&](int place, const AttentionSweep::Tiles& tiles, auto masks) {
      JEBENA_UNROLL_BY(kOwnsKeys ? 1 : 2)
      for (int j = 0; j < kAttentionRows; j += kSquare) {
        Square p = s.Dots(firsts, tiles.first, j), ds = s.Dots(seconds, tiles.second, j);
        if (masks) s.Mask<kOwnsKeys>(place + j, p);
        JEBENA_UNROLL
        for (int i = 0; i < 8; ++i) {
          const int q = i / 2, e = i % 2;
          const QueryTerms t =
              kOwnsKeys ? terms[s.others.Row(blockIdx.y, place + j) + ColInSquare(q) + e] : own_terms[q % 2];
          p.quarters[q][e] = QuickExp2(fmaf(p.quarters[q][e], s.exponent_scale, -t.log_sum));
          ds.quarters[q][e] = p.quarters[q][e] * (ds.quarters[q][e] - t.mean);
        }
        s.AddRows(ds, tiles.first, j, first_sums);
        if (kOwnsKeys) s.AddRows(p, tiles.second, j, second_sums);
      }
    };
    s.ForOthers([&](int place, const AttentionSweep::Tiles& tiles) {
      s.NeedsMask<kOwnsKeys>(place) ? add(place, tiles, std::true_type())
                                    : add(place, tiles, std::false_type());
    });
    s.Write(first_sums, s.scale, first_gradient);
    if (kOwnsKeys) s.Write(second_sums, 1, second_gradient);
  }
  void Touch(auto& touch) const { touch(s, terms, first_gradient, second_gradient); }

  AttentionSweep s;
  Table<QueryTerms> terms;
  EitherOut first_gradient, second_gradient;
};

template <>
inline constexpr int kMostThreads<AttendForward> = kAttentionWarps* kWarp;
template <bool kOwnsKeys>
inline constexpr int kMostThreads<AttendBackwards<kOwnsKeys>> = kAttentionWarps* kWarp;

}  // namespace jebena::gpu
