// The register tile of the matrix product, and the copies that feed it. packed_gemm.cc has the outer loops.

// 8 x 3 sums fill the 32 registers of AVX-512 beside their operands; 6 x 2 fill the 16 of AVX2.
constexpr int kTileRows = kLanes == 16 ? 8 : 6;
constexpr int kTileVectors = kLanes == 16 ? 3 : 2;
// The lowest tile that keeps the multipliers busy.
constexpr int kLowRows = 4;
constexpr int kPanelWidth = kTileVectors * kLanes;
constexpr int kLineFloats = 16;
static_assert(kStripRows % kTileRows == 0 && kWidestPanel % kPanelWidth == 0);

// Short rows that lie far apart defeat the hardware prefetcher.
HWY_INLINE void PrefetchRowAhead(ConstMatrixView source, int row) {
  constexpr int kLongRow = 512;
  if (source.cols() > kLongRow) return;
  const float* ahead = source.RowData(std::min(row + (source.cols() > 128 ? 4 : 12), source.rows() - 1));
  for (int col = 0; col < source.cols(); col += kLineFloats) __builtin_prefetch(ahead + col);
  __builtin_prefetch(ahead + source.cols() - 1);
}

HWY_INLINE void CopyRow(const float* source, int cols, float* target) {
  ForVectors(cols, [&](auto at) JEBENA_BODY { at.Store(at.Load(source), target); });
}

void CopyAlong(ConstMatrixView source, int first, float* words, ptrdiff_t stride) {
  for (int r = 0; r < source.rows(); ++r) {
    PrefetchRowAhead(source, r);
    CopyRow(source.RowData(r), source.cols(), words + r * stride + first);
  }
}

// Cuts a row that begins `inset` columns into a panel at the panels' edges: use(first column, columns,
// words).
template <class Use>
HWY_INLINE void ForPanels(int inset, int cols, float* words, const Panels& panels, const Use& use) {
  int done = std::min(panels.width - inset, cols);
  use(0, done, words);
  for (words -= inset; done < cols; done += panels.width)
    use(done, std::min(panels.width, cols - done), words += panels.step);
}

void CopyAcross(ConstMatrixView source, int first, int col, const Panels& target) {
  const Panels panels = target;
  const int inset = col % panels.width;
  float* words = panels.At(first, col);
  for (int r = 0; r < source.rows(); ++r, words += panels.width) {
    PrefetchRowAhead(source, r);
    ForPanels(inset, source.cols(), words, panels,
              [row = source.RowData(r)](int done, int cols, float* to)
                  JEBENA_BODY { CopyRow(row + done, cols, to); });
  }
}

HWY_INLINE void PrefetchPickAhead(ConstMatrixView all, std::span<const int> rows, size_t place) {
  constexpr size_t kAhead = 8;
  const float* ahead = all.RowData(rows[std::min(place + kAhead, rows.size() - 1)]);
  for (int col = 0; col < all.cols(); col += kLineFloats) __builtin_prefetch(ahead + col);
}

void GatherRows(ConstMatrixView source, std::span<const int> rows, MatrixView target) {
  for (int r = 0; r < target.rows(); ++r) {
    PrefetchPickAhead(source, rows, r);
    CopyRow(source.RowData(rows[r]), source.cols(), target.RowData(r));
  }
}

void ScatterRows(ConstMatrixView source, std::span<const int> rows, MatrixView target) {
  for (int r = 0; r < source.rows(); ++r) {
    PrefetchPickAhead(target, rows, r);
    CopyRow(source.RowData(r), source.cols(), target.RowData(rows[r]));
  }
}

// A square of vectors is its transpose once its lanes have been dealt out, even and odd, log2(kLanes) times.
void TransposeWords(ConstMatrixView source, MatrixView target) {
  int rows = 0, cols = 0;
#if HWY_TARGET != HWY_SCALAR
  rows = source.rows() / kLanes * kLanes, cols = source.cols() / kLanes * kLanes;
  for (int r = 0; r < rows; r += kLanes) {
    for (int c = 0; c < cols; c += kLanes) {
      Vec square[2][kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) square[0][i] = LoadLanes(&source(r + i, c));
      constexpr int kRounds = std::countr_zero(unsigned{kLanes});
#pragma GCC unroll 4
      for (int round = 0; round < kRounds; ++round) {
        const Vec* from = square[round % 2];
        Vec* to = square[1 - round % 2];
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < kLanes / 2; ++i) {
          to[i] = hn::ConcatEven(kWide, from[2 * i + 1], from[2 * i]);
          to[i + kLanes / 2] = hn::ConcatOdd(kWide, from[2 * i + 1], from[2 * i]);
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) StoreLanes(square[kRounds % 2][i], &target(c + i, r));
    }
  }
#endif
  AddTransposed(source.Rows(0, rows).Cols(cols, source.cols() - cols), 0,
                target.Rows(cols, source.cols() - cols).Cols(0, rows));
  AddTransposed(source.Rows(rows, source.rows() - rows), 0, target.Cols(rows, source.rows() - rows));
}

void MultiplyVector(float alpha, const float* a, ConstMatrixView b, float beta, float* c) {
  constexpr int kRows = 4;
  for (int first = 0; first < b.rows(); first += kRows) {
    const float* rows[kRows];
    Vec sums[kRows];
    for (int i = 0; i < kRows; ++i)
      rows[i] = b.RowData(std::min(first + i, b.rows() - 1)), sums[i] = Splat(0);
    ForVectors(b.cols(), [&](auto at) JEBENA_BODY {
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) sums[i] = hn::MulAdd(at.Load(a), at.Load(rows[i]), sums[i]);
    });
    for (int i = 0; i < std::min(kRows, b.rows() - first); ++i)
      c[first + i] = alpha * SumLanes(sums[i]) + (beta == 0 ? 0 : beta * c[first + i]);
  }
}

// How far apart the elements of packed operands are.
template <bool kTransposed>
struct PackedSteps {
  static constexpr ptrdiff_t a_row = kTransposed ? 1 : kStripStride;
  static constexpr ptrdiff_t a_depth = kTransposed ? kTransposedStripStride : 1, b_depth = kPanelWidth;
};

// Of one tile's rows, gathered from a transposed strip.
struct GatheredSteps {
  static constexpr ptrdiff_t a_row = 1, a_depth = kTileRows, b_depth = kPanelWidth;
};

// Of a plain a that is not packed.
struct RowSteps {
  ptrdiff_t a_row;
  static constexpr ptrdiff_t a_depth = 1, b_depth = kPanelWidth;
};

// The arithmetic of a tile, on words that are floats.
struct Floats {
  static constexpr int kTerms = 1;

  // sum + a b, in the register of the sum. AVX2 has one register to spare; left to choose, GCC puts results
  // in the factors' registers and ends up with a sum on the stack, which costs 7%.
  static HWY_INLINE Vec AddProduct(Vec a, Vec b, Vec sum) {
#if HWY_TARGET == HWY_AVX2
    __m256 raw = sum.raw;
    asm("vfmadd231ps %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
    return Vec{raw};
#else
    return hn::MulAdd(a, b, sum);
#endif
  }
};

HWY_INLINE void FetchPair(const float* start) {
  __builtin_prefetch(start, 0, 2);
  __builtin_prefetch(start + kLineFloats, 0, 2);
}

// row = alpha sum + beta row. Adding 0 takes the sign off a sum that underflowed, which terms of zero may or
// may not have done.
template <class At>
HWY_INLINE void Finish(At at, float alpha, Vec sum, float beta, float* row) {
  const Vec product = hn::MulAdd(sum, Splat(alpha), Splat(0));
  at.Store(beta == 0 ? product : hn::MulAdd(at.Load(row), Splat(beta), product), row);
}

// Rows and columns past the edge of c are computed from whatever the buffers hold, and dropped.
template <class Math, class Steps, int kRows, int kVectors>
HWY_NOINLINE void MultiplyTile(float alpha, const float* a, const float* b, Steps steps, int depth,
                               float beta, float* c, ptrdiff_t stride, int rows, int cols, Ahead ahead) {
  Vec sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j < kVectors; ++j) sums[i][j] = Splat(0);
  }
  const auto advance = [&](int count) JEBENA_BODY {
#pragma GCC unroll 4
    for (int k = 0; k < count; ++k, a += steps.a_depth, b += steps.b_depth) {
      Vec row[kVectors];
#pragma GCC unroll 3
      for (int j = 0; j < kVectors; ++j) row[j] = LoadLanes(b + j * kLanes);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const Vec factor = Splat(a[i * steps.a_row]);
#pragma GCC unroll 3
        for (int j = 0; j < kVectors; ++j) sums[i][j] = Math::AddProduct(factor, row[j], sums[i][j]);
      }
    }
  };
  // A burst of prefetches would fill the queue of misses, and hold up the loads of b behind it.
  constexpr int kGap = 4;
  for (int i = 0; i < rows && depth >= kGap; ++i, depth -= kGap) {
#pragma GCC unroll 3
    for (int col = 0; col < kVectors * kLanes; col += kLineFloats)
      __builtin_prefetch(c + i * stride + col, 1);
    __builtin_prefetch(c + i * stride + cols - 1, 1);
    advance(kGap);
  }
  for (auto next = ahead.begin(); depth >= kGap; advance(kGap), depth -= kGap) {
    if (next != ahead.end()) FetchPair(*next++);
  }
  for (; depth > 0; --depth) advance(1);

  if (rows == kRows && cols == kVectors * kLanes) {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < kVectors; ++j)
        Finish(WholeVector{j * kLanes}, alpha, sums[i][j], beta, c + i * stride);
    }
    return;
  }
  float spilled[kRows][kVectors * kLanes];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j < kVectors; ++j) StoreLanes(sums[i][j], spilled[i] + j * kLanes);
  }
  for (int i = 0; i < rows; ++i) {
    ForVectors(cols,
               [&](auto at) JEBENA_BODY { Finish(at, alpha, at.Load(spilled[i]), beta, c + i * stride); });
  }
}

template <class Math, class Steps>
HWY_INLINE auto TileFor(int rows, int cols) {
  if (cols > (kTileVectors - 1) * kLanes)
    return rows <= kLowRows ? MultiplyTile<Math, Steps, kLowRows, kTileVectors>
                            : MultiplyTile<Math, Steps, kTileRows, kTileVectors>;
  return cols <= kLanes ? MultiplyTile<Math, Steps, kTileRows, 1> : MultiplyTile<Math, Steps, kTileRows, 2>;
}

// One column, such as a bias's gradient, from a transposed strip: its rows lie in the lanes.
template <class Math>
void MultiplyColumn(float alpha, const float* strip, const float* b, int depth, float beta, MatrixView c) {
  constexpr int kVectors = std::min(kStripRows / kLanes, 12);
  static_assert(kStripRows % (kVectors * kLanes) == 0);
  for (int first = 0; first < c.rows(); first += kVectors * kLanes) {
    const int rows = std::min(kVectors * kLanes, c.rows() - first);
    Vec sums[kVectors];
    for (Vec& sum : sums) sum = Splat(0);
    for (ptrdiff_t k = 0; k < depth; ++k) {
      const float* a = strip + k * kTransposedStripStride + first;
#pragma GCC unroll 12
      for (int i = 0; i < kVectors; ++i)
        sums[i] = Math::AddProduct(LoadLanes(a + i * kLanes), Splat(b[k * kPanelWidth]), sums[i]);
    }
    float column[kVectors * kLanes] = {};
    for (int r = 0; beta != 0 && r < rows; ++r) column[r] = c(first + r, 0);
#pragma GCC unroll 12
    for (int i = 0; i < kVectors; ++i) Finish(WholeVector{i * kLanes}, alpha, sums[i], beta, column);
    for (int r = 0; r < rows; ++r) c(first + r, 0) = column[r];
  }
}

template <class Math, class Steps>
void MultiplyTiles(float alpha, const float* a, Steps steps, const float* panels, int depth, float beta,
                   MatrixView c, Ahead ahead) {
  int tiles_left = Pieces(c.rows(), kTileRows) * Pieces(c.cols(), kPanelWidth);
  for (int row = 0, rows = 0; row < c.rows(); row += rows, a += rows * steps.a_row) {
    const int left = c.rows() - row;
    rows = left > kTileRows && left <= 2 * kLowRows ? kLowRows : std::min(kTileRows, left);
    for (int col = 0; col < c.cols(); col += kPanelWidth) {
      const int cols = std::min(kPanelWidth, c.cols() - col);
      const int share = Pieces(static_cast<int>(ahead.size()), tiles_left--);
      TileFor<Math, Steps>(rows, cols)(alpha, a, panels + static_cast<size_t>(col) * depth, steps, depth,
                                       beta, &c(row, col), c.stride(), rows, cols, ahead.first(share));
      ahead = ahead.subspan(share);
    }
  }
}

// In a transposed strip, each step of an AVX2 tile takes 6 floats from one or two new cache lines, too many
// to stay in the L1 cache beside a panel. Gathering them pays if enough panels follow.
template <class Math>
void MultiplyTransposed(float alpha, const float* strip, const float* panels, int depth, float beta,
                        MatrixView c, Ahead ahead) {
  if (kLanes != 8 || c.cols() < 6 * kPanelWidth)
    return MultiplyTiles<Math>(alpha, strip, PackedSteps<true>(), panels, depth, beta, c, ahead);
  float gathered[kMaxDepth * kTileRows + kLanes];
  for (int row = 0; row < c.rows(); row += kTileRows) {
    for (ptrdiff_t k = 0; k < depth; ++k)
      StoreLanes(LoadLanes(strip + k * kTransposedStripStride + row), gathered + k * kTileRows);
    const int share = Pieces(static_cast<int>(ahead.size()), Pieces(c.rows() - row, kTileRows));
    MultiplyTiles<Math>(alpha, gathered, GatheredSteps(), panels, depth, beta,
                        c.Rows(row, std::min(kTileRows, c.rows() - row)), ahead.first(share));
    ahead = ahead.subspan(share);
  }
}

template <class Math>
void MultiplyStrip(float alpha, const float* strip, bool transposed, const float* panels, int depth,
                   float beta, MatrixView c, Ahead ahead) {
  if (!transposed)
    return MultiplyTiles<Math>(alpha, strip, PackedSteps<false>(), panels, depth, beta, c, ahead);
  const int tiled_cols = c.cols() - (c.cols() % kLanes <= kLanes / 2 ? c.cols() % kLanes : 0);
  MultiplyTransposed<Math>(alpha, strip, panels, depth, beta, c.Cols(0, tiled_cols), ahead);
  for (int col = tiled_cols; col < c.cols(); ++col) {
    const float* panel = panels + static_cast<size_t>(col - col % kPanelWidth) * depth;
    MultiplyColumn<Math>(alpha, strip, panel + col % kPanelWidth, depth, beta, c.Cols(col, 1));
  }
}

void MultiplyRows(float alpha, ConstMatrixView a, const float* panels, float beta, MatrixView c,
                  Ahead ahead) {
  MultiplyTiles<Floats>(alpha, a.data(), RowSteps{a.stride()}, panels, a.cols(), beta, c, ahead);
}

// As many independent sums as a tile has, and no memory.
template <class Math>
double Spin(int rounds) {
  constexpr int kSums = kTileRows * kTileVectors;
  Vec sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = Splat(static_cast<float>(i));
  const Vec factor = Splat(1 / static_cast<float>(rounds));
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (int i = 0; i < kSums; ++i) sums[i] = Math::AddProduct(factor, factor, sums[i]);
  }
  Vec total = Splat(0);
#pragma GCC unroll 24
  for (int i = 0; i < kSums; ++i) total = hn::Add(total, sums[i]);
  [[maybe_unused]] const volatile float used = SumLanes(total);
  return 2.0 * Math::kTerms * kLanes * kSums * rounds;
}
