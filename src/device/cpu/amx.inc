// The bf16 product on AMX, whose eight registers each hold 16 by 16 words. Four take a square of sums, and
// two each the factors. Strips and panels are as for the vector tile.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

constexpr int kAmxSide = 16;
static_assert(kStripRows % (2 * kAmxSide) == 0 && kMaxDepth % kAmxSide == 0 && kPanelWidth % kAmxSide == 0);

// The registers are a thread's while this lasts.
struct Amx {
  Amx() {
    struct alignas(64) Shapes {
      uint8_t palette = 1, reserved[15] = {};
      uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Shapes kShapes;
    static_assert(sizeof kShapes == 64);
    asm volatile("ldtilecfg %0" : : "m"(kShapes));
  }
  Amx(const Amx&) = delete;
  ~Amx() { asm volatile("tilerelease"); }

  template <int kTile>
  HWY_INLINE void Zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
  }
  template <int kTile>
  HWY_INLINE void Load(const float* words, ptrdiff_t stride) {
    asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(words), "r"(stride), "i"(kTile) : "memory");
  }
  template <int kTile>
  HWY_INLINE void Store(float* words, ptrdiff_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,4)" : : "r"(words), "r"(stride), "i"(kTile) : "memory");
  }
  template <int kSum, int kA, int kB>
  HWY_INLINE void AddProduct() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSum), "i"(kA), "i"(kB));
  }
};

// What those instructions do, but for the order of the sums. With it, a CPU without them tests the loops.
struct ModelOfAmx {
  MatrixView Tile(int number) { return {tiles[number], kAmxSide, kAmxSide}; }

  template <int kTile>
  void Zero() {
    std::ranges::fill(tiles[kTile], 0);
  }
  template <int kTile>
  void Load(const float* words, ptrdiff_t stride) {
    Tile(kTile).CopyFrom(ConstMatrixView(words, kAmxSide, kAmxSide, static_cast<int>(stride)));
  }
  template <int kTile>
  void Store(float* words, ptrdiff_t stride) {
    MatrixView(words, kAmxSide, kAmxSide, static_cast<int>(stride)).CopyFrom(Tile(kTile));
  }
  template <int kSum, int kA, int kB>
  void AddProduct() {
    const auto half = [](float word, int shift) {
      return std::bit_cast<float>(std::bit_cast<uint32_t>(word) >> shift << 16);
    };
    for (int i = 0; i < kAmxSide * kAmxSide * kAmxSide; ++i) {
      const int row = i / kAmxSide / kAmxSide, k = i / kAmxSide % kAmxSide, col = i % kAmxSide;
      for (const int shift : {0, 16})
        Tile(kSum)(row, col) += half(Tile(kA)(row, k), shift) * half(Tile(kB)(k, col), shift);
    }
  }

  float tiles[8][kAmxSide * kAmxSide] = {};
};

template <class Unit>
HWY_INLINE void AddFourProducts(Unit& unit) {
  unit.template AddProduct<0, 4, 6>();
  unit.template AddProduct<1, 4, 7>();
  unit.template AddProduct<2, 5, 6>();
  unit.template AddProduct<3, 5, 7>();
}

template <class Unit>
void MultiplyOnAmx(float alpha, const float* strip, bool transposed, const float* panels, int words,
                   float beta, MatrixView c, Ahead ahead) {
  constexpr ptrdiff_t kSide = kAmxSide, kSquare = 2 * kSide;
  alignas(64) float turned[kSquare * kStripStride], sums[kSquare][kSquare];
  Unit unit;
  auto next = ahead.begin();
  for (int row = 0; row < c.rows(); row += kSquare) {
    if (transposed)
      TransposeWords({strip + row, words, kSquare, kTransposedStripStride},
                     {turned, kSquare, words, kStripStride});
    const float* a = transposed ? turned : strip + ptrdiff_t{row} * kStripStride;
    for (int col = 0; col < c.cols(); col += kSquare) {
      const int cols = std::min<int>(kSquare, c.cols() - col);
      const auto top_of = [&](ptrdiff_t at) {
        return panels + (at - at % kPanelWidth) * words + at % kPanelWidth;
      };
      const float *left = top_of(col), *right = cols > kSide ? top_of(col + kSide) : left;
      unit.template Zero<0>(), unit.template Zero<1>(), unit.template Zero<2>(), unit.template Zero<3>();
      for (ptrdiff_t k = 0; k < words; k += kSide) {
        unit.template Load<4>(a + k, kStripStride);
        unit.template Load<6>(left + k * kPanelWidth, kPanelWidth);
        unit.template Load<7>(right + k * kPanelWidth, kPanelWidth);
        unit.template Load<5>(a + kSide * kStripStride + k, kStripStride);
        AddFourProducts(unit);
        for (int i = 0; i < 4 && next != ahead.end(); ++i) FetchPair(*next++);
      }
      unit.template Store<0>(sums[0], kSquare), unit.template Store<1>(sums[0] + kSide, kSquare);
      unit.template Store<2>(sums[kSide], kSquare), unit.template Store<3>(sums[kSide] + kSide, kSquare);
      for (int r = 0; r < std::min<int>(kSquare, c.rows() - row); ++r)
        ForVectors(cols,
                   [&](auto at) JEBENA_BODY { Finish(at, alpha, at.Load(sums[r]), beta, &c(row + r, col)); });
    }
  }
}

template <class Unit>
double SpinAmx(int rounds) {
  constexpr int kVectorRounds = 64;  // That take about as long as one here.
  Unit unit;
  for (int round = 0; round < rounds; round += kVectorRounds) AddFourProducts(unit);
  return 4.0 * 4 * kAmxSide * kAmxSide * kAmxSide * Pieces(rounds, kVectorRounds);
}

#endif
