// Products of bytes, four to a word. The weights are stored 128 too high, since VNNI takes one unsigned
// factor; so each sum starts from -128 times the sum of the other. The sums are exact, and equal on every
// CPU.

void RoundToBytes(std::span<const float> values, Int8Slice& slice) {
  const int cols = static_cast<int>(values.size());
  Vec top = Splat(0), check = Splat(0);
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    top = hn::Max(top, hn::Abs(at.Load(values.data())));
    check = hn::MulAdd(at.Load(values.data()), Splat(0), check);
  });
  const float largest = hn::GetLane(hn::MaxOfLanes(kWide, top));
  // What is not finite goes on in the scale.
  slice.scale = largest / Int8Matrix::kLargest + SumLanes(check);
  const Vec factor = Splat(slice.scale > 0 ? 1 / slice.scale : 0);
  constexpr hn::Rebind<int8_t, decltype(kWide)> kBytes;
  Words sum = SplatWord(0);
  ForVectors(Pieces(cols, Int8Matrix::kTerms) * Int8Matrix::kTerms, [&](auto at) JEBENA_BODY {
    const Vec value = at.col + kLanes <= cols
                          ? LoadLanes(&values[at.col])
                          : PartVector{at.col, std::max(cols - at.col, 0)}.Load(values.data());
    const Words rounded = hn::NearestInt(hn::Mul(value, factor));
    sum = hn::Add(sum, rounded);
    hn::StoreU(hn::DemoteTo(kBytes, rounded), kBytes, slice.bytes + at.col);
  });
  slice.sum = std::isfinite(slice.scale) ? hn::GetLane(hn::SumOfLanes(kWords, sum)) : 0;
}

// Byte by byte on any CPU, and two at a time on x86.
struct WidenedBytes {
  static HWY_INLINE Words AddProduct(Words weights, Words x, Words sum) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    constexpr hn::Repartition<int16_t, decltype(kWide)> kHalves;
    const auto w = hn::BitCast(kHalves, weights), z = hn::BitCast(kHalves, x), low = hn::Set(kHalves, 0xff);
    const auto pairs = [](auto a, auto b) JEBENA_BODY {
#if HWY_TARGET == HWY_AVX2
      return Words{_mm256_madd_epi16(a.raw, b.raw)};
#else
      return Words{_mm512_madd_epi16(a.raw, b.raw)};
#endif
    };
    sum = hn::Add(sum, pairs(hn::And(w, low), hn::ShiftRight<8>(hn::ShiftLeft<8>(z))));
    return hn::Add(sum, pairs(hn::And(hn::ShiftRight<8>(w), low), hn::ShiftRight<8>(z)));
#else
    for (int shift = 0; shift < 32; shift += 8) {
      const Words weight = hn::And(hn::ShiftRightSame(weights, shift), SplatWord(0xff));
      sum = hn::Add(sum, hn::Mul(weight, hn::ShiftRight<24>(hn::ShiftLeftSame(x, 24 - shift))));
    }
    return sum;
#endif
  }
  static constexpr int kRows = 4;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
struct Vnni {
  static HWY_INLINE Words AddProduct(Words weights, Words x, Words sum) {
    auto raw = sum.raw;
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(weights.raw), "x"(x.raw));
#else
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(weights.raw), "v"(x.raw));
#endif
    return Words{raw};
  }
  static constexpr int kRows = kTileRows;
};
#endif

// One slice of some rows, by up to a panel's width of weights. Past their end, it takes the last vector
// again.
template <class Math, int kRows>
HWY_NOINLINE void MultiplyByteTile(View<const Int8Slice> x, int slice, const Int8Matrix& weights, int first,
                                   MatrixView y) {
  constexpr int kSliceWords = Int8Slice::kDepth / Int8Matrix::kTerms;
  const int words = std::min(kSliceWords, weights.words() - slice * kSliceWords);
  const int32_t* columns[kTileVectors];
  for (int j = 0; j < kTileVectors; ++j)
    columns[j] = weights.Word(first + std::min(j, (y.cols() - 1) / kLanes) * kLanes, slice * kSliceWords);
  const Int8Slice* slices = &x(0, slice);
  const ptrdiff_t stride = x.stride();
  Words sums[kRows][kTileVectors];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j < kTileVectors; ++j)
      sums[i][j] = SplatWord(-Int8Matrix::kOffset * slices[i * stride].sum);
  }
#pragma GCC unroll 2
  for (ptrdiff_t k = 0; k < words; ++k) {
    Words row[kTileVectors];
#pragma GCC unroll 3
    for (int j = 0; j < kTileVectors; ++j) row[j] = hn::Load(kWords, columns[j] + k * Int8Matrix::kPanelRows);
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      int32_t word = 0;
      std::memcpy(&word, slices[i * stride].bytes + k * Int8Matrix::kTerms, sizeof word);
#pragma GCC unroll 3
      for (int j = 0; j < kTileVectors; ++j)
        sums[i][j] = Math::AddProduct(row[j], SplatWord(word), sums[i][j]);
    }
  }
  const float *scales = weights.scales() + first, *biases = weights.biases() + first;
#pragma GCC unroll 3
  for (int j = 0; j < kTileVectors; ++j) {
    const auto finish = [&](auto at) JEBENA_BODY {
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        // Not fused, since some CPUs cannot.
        const Vec term = hn::Mul(hn::ConvertTo(kWide, sums[i][j]),
                                 hn::Mul(at.Load(scales), Splat(slices[i * stride].scale)));
        at.Store(hn::Add(term, at.Load(slice == 0 ? biases : y.RowData(i))), y.RowData(i));
      }
    };
    if (const int left = y.cols() - j * kLanes; left >= kLanes) {
      finish(WholeVector{j * kLanes});
    } else if (left > 0) {
      finish(PartVector{j * kLanes, left});
    }
  }
}

template <class Math>
void MultiplyBytes(View<const Int8Slice> x, const Int8Matrix& weights, int first, MatrixView y) {
  static constexpr auto kTiles = []<int... kLess>(std::integer_sequence<int, kLess...>) {
    return std::array{MultiplyByteTile<Math, kLess + 1>...};
  }
  (std::make_integer_sequence<int, Math::kRows>());
  for (int col = 0; col < y.cols(); col += kPanelWidth) {
    const MatrixView panel = y.Cols(col, std::min(kPanelWidth, y.cols() - col));
    for (int slice = 0; slice < x.cols(); ++slice) {
      for (int row = 0; row < y.rows(); row += Math::kRows) {
        const int rows = std::min(Math::kRows, y.rows() - row);
        kTiles[rows - 1](x.Rows(row, rows), slice, weights, first + col, panel.Rows(row, rows));
      }
    }
  }
}

std::vector<Int8Multiplier> Int8Multipliers() {
  std::vector<Int8Multiplier> all = {{"widened bytes", MultiplyBytes<WidenedBytes>}};
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (HWY_TARGET == HWY_AVX2 ? ExtensionsOfCpu().avx_vnni : ExtensionsOfCpu().avx512_vnni)
    all.insert(all.begin(), {"VNNI", MultiplyBytes<Vnni>});
#endif
  return all;
}
