// The product of a strip that is half zeros, as ReLUs leave it in both directions. One row at a time takes
// its other elements times the matching rows of several panels. That loads an operand for every multiply-add,
// and runs at two thirds of the tile's rate, on half of the work. The sums are those of gemm.inc, in the same
// order and less terms that add nothing, so finite operands give the same bits either way.

// One mask's depth of so many panels stays in the L1 cache while the rows go by. The sizes suit AVX2.
constexpr int kMaskDepth = 64, kPanelsAtOnce = 6;
static_assert(kMaxDepth % kMaskDepth == 0);

// Bit k says that values[k] is not zero. A NaN is not.
HWY_INLINE uint64_t MaskOfNonzeros(const float* values, int count) {
  uint64_t zeros = 0;
  const auto note = [&](auto at) JEBENA_BODY {
    uint64_t bits = 0;
    hn::StoreMaskBits(kWide, hn::Eq(at.Load(values), Splat(0)), reinterpret_cast<uint8_t*>(&bits));
    zeros |= bits << at.col;
  };
  if (count == kMaskDepth) {
#pragma GCC unroll 8
    for (int col = 0; col < kMaskDepth; col += kLanes) note(WholeVector{col});
  } else {
    ForVectors(count, note);
  }
  return ~zeros & ~uint64_t{0} >> (kMaskDepth - count);
}

// Keeps an address in its register. GCC would work it out anew for every element.
HWY_INLINE const float* Opaque(const float* address) {
  asm("" : "+r"(address));
  return address;
}

// `masks` has those of all rows for one depth after another.
template <int kPanels>
HWY_NOINLINE void MultiplyNonzeros(float alpha, ConstMatrixView a, const uint64_t* masks, const float* panels,
                                   float beta, MatrixView c, Ahead ahead) {
  constexpr int kVectors = kPanels * kTileVectors, kCols = kVectors * kLanes;
  const ptrdiff_t panel_step = ptrdiff_t{a.cols()} * kPanelWidth;
  const int fetches = Pieces(static_cast<int>(ahead.size()), a.rows() * Pieces(a.cols(), kMaskDepth));
  auto next = ahead.begin();
  alignas(64) float held[kStripRows][kCols];
  for (int first = 0; first < a.cols(); first += kMaskDepth) {
    const float* tops[kPanels];
#pragma GCC unroll 6
    for (int i = 0; i < kPanels; ++i)
      tops[i] = Opaque(panels + i * panel_step + ptrdiff_t{first} * kPanelWidth);
    const bool last = first + kMaskDepth >= a.cols();
    const float* coming = last ? panels + kPanels * panel_step : tops[0] + kMaskDepth * kPanelWidth;
    for (int r = 0; r < a.rows(); ++r) {
      // Each row fetches a little of the next strip and of the panels' next depth, and the next row.
      for (int i = 0; i < fetches && next != ahead.end(); ++i) FetchPair(*next++);
#pragma GCC unroll 6
      for (int i = 0; i < kPanels; ++i)
        __builtin_prefetch(coming + i * panel_step + r % kMaskDepth * kPanelWidth, 0, 2);
      const int following = std::min(r + 1, a.rows() - 1);
#pragma GCC unroll 4
      for (int k = 0; k < kMaskDepth; k += kLineFloats) __builtin_prefetch(&a(following, first) + k);
      for (int col = 0; last && col < kCols; col += kLineFloats)
        __builtin_prefetch(c.RowData(following) + col, 1);

      Vec sums[kVectors];
#pragma GCC unroll 12
      for (int j = 0; j < kVectors; ++j) sums[j] = first == 0 ? Splat(0) : LoadLanes(held[r] + j * kLanes);
      const float* factors = Opaque(&a(r, first));
      for (uint64_t left = *masks++; left != 0; left &= left - 1) {
        const size_t k = hwy::Num0BitsBelowLS1Bit_Nonzero64(left);
        const Vec factor = Splat(factors[k]);
        const size_t down = k * kPanelWidth;
#pragma GCC unroll 12
        for (int j = 0; j < kVectors; ++j)
          sums[j] = hn::MulAdd(factor, LoadLanes(tops[j / kTileVectors] + down + j % kTileVectors * kLanes),
                               sums[j]);
      }
      if (last && c.cols() == kCols) {
#pragma GCC unroll 12
        for (int j = 0; j < kVectors; ++j)
          Finish(WholeVector{j * kLanes}, alpha, sums[j], beta, c.RowData(r));
        continue;
      }
#pragma GCC unroll 12
      for (int j = 0; j < kVectors; ++j) StoreLanes(sums[j], held[r] + j * kLanes);
      ForVectors(last ? c.cols() : 0,
                 [&](auto at) JEBENA_BODY { Finish(at, alpha, at.Load(held[r]), beta, c.RowData(r)); });
    }
  }
}

void MultiplySparse(float alpha, ConstMatrixView a, const float* panels, float beta, MatrixView c,
                    Ahead ahead) {
  uint64_t masks[kMaxDepth / kMaskDepth * kStripRows];
  for (int r = 0; r < a.rows(); ++r) {
    for (int k = 0; k < a.cols(); k += kMaskDepth)
      masks[k / kMaskDepth * a.rows() + r] = MaskOfNonzeros(&a(r, k), std::min(kMaskDepth, a.cols() - k));
  }
  constexpr std::array kByPanels = {MultiplyNonzeros<1>, MultiplyNonzeros<2>,
                                    MultiplyNonzeros<3>, MultiplyNonzeros<4>,
                                    MultiplyNonzeros<5>, MultiplyNonzeros<kPanelsAtOnce>};
  // In nearly equal groups, since one of few panels has too few sums to keep the multipliers busy.
  for (int col = 0, groups = Pieces(c.cols(), kPanelsAtOnce * kPanelWidth); groups > 0; --groups) {
    const int count = Pieces(Pieces(c.cols() - col, kPanelWidth), groups);
    const int cols = std::min(count * kPanelWidth, c.cols() - col);
    const int share = Pieces(static_cast<int>(ahead.size()), groups);
    kByPanels[count - 1](alpha, a, masks, panels + static_cast<size_t>(col) * a.cols(), beta,
                         c.Cols(col, cols), ahead.first(share));
    ahead = ahead.subspan(share);
    col += cols;
  }
}
