// Products of factors that are rounded to bf16, the upper half of a float. A word has two terms, the first in
// its lower half. The sums are floats, and the tile is that of gemm.inc.

// With floats, on any CPU. It has the bits of AVX512-BF16, which adds the upper product first.
struct EmulatedBf16 {
  static constexpr int kTerms = 2;

  static HWY_INLINE Vec Upper(Vec word) { return hn::And(word, hn::BitCast(kWide, SplatWord(~0xffff))); }
  static HWY_INLINE Vec Lower(Vec word) { return hn::BitCast(kWide, hn::ShiftLeft<16>(BitsOf(word))); }
  static HWY_INLINE Vec AddProduct(Vec a, Vec b, Vec sum) {
    return hn::MulAdd(Lower(a), Lower(b), hn::MulAdd(Upper(a), Upper(b), sum));
  }

  // To the nearest, or to the even one of two. A NaN could carry over into a number.
  static HWY_INLINE Vec Rounded(Vec x) {
    const Words odd = hn::And(hn::ShiftRight<16>(BitsOf(x)), SplatWord(1));
    const Vec raised = hn::BitCast(kWide, hn::Add(hn::Add(BitsOf(x), SplatWord(0x7fff)), odd));
    return hn::IfThenElse(hn::Eq(x, x), Upper(raised), Splat(NAN));
  }
  static HWY_INLINE Vec Pair(Vec lower, Vec upper) {
    const Words moved = hn::And(hn::ShiftRight<16>(BitsOf(Rounded(lower))), SplatWord(0xffff));
    return hn::Or(hn::BitCast(kWide, moved), Rounded(upper));
  }

  static HWY_INLINE void RoundRow(const float* row, int cols, char* halves) {
    ForVectors(cols, [&](auto at) JEBENA_BODY {
      float rounded[kLanes];
      StoreLanes(Rounded(at.Load(row)), rounded);
      for (ptrdiff_t i = 0; i < std::min(kLanes, cols - at.col); ++i)
        std::memcpy(halves + 2 * (at.col + i), reinterpret_cast<const char*>(rounded + i) + 2, 2);
    });
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
struct NativeBf16 {
  static constexpr int kTerms = 2;

  static HWY_INLINE Vec AddProduct(Vec a, Vec b, Vec sum) {
    __m512 raw = sum.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    return Vec{raw};
  }

  static HWY_INLINE __m512i Rounded(Vec first, Vec second) {
    __m512i halves;
    asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(halves) : "v"(first.raw), "v"(second.raw));
    return halves;
  }
  // Word i takes the halves i and 16 + i.
  static HWY_INLINE Vec Pair(Vec lower, Vec upper) {
    const Words places = hn::Add(hn::Mul(hn::Iota(kWords, 0), SplatWord(0x10001)), SplatWord(16 << 16));
    return Vec{_mm512_castsi512_ps(_mm512_permutexvar_epi16(places.raw, Rounded(lower, upper)))};
  }

  static HWY_INLINE void RoundRow(const float* row, int cols, char* halves) {
    for (; cols >= 2 * kLanes; cols -= 2 * kLanes, row += ptrdiff_t{2} * kLanes, halves += sizeof(Vec))
      _mm512_storeu_si512(halves, Rounded(LoadLanes(row), LoadLanes(row + kLanes)));
    if (cols == 0) return;
    const __mmask32 mask = (1U << cols) - 1;
    _mm512_mask_storeu_epi16(halves, mask,
                             Rounded(Vec{_mm512_maskz_loadu_ps(mask, row)},
                                     Vec{_mm512_maskz_loadu_ps(mask >> kLanes, row + kLanes)}));
  }
};
#endif

template <class Math>
void RoundAlong(ConstMatrixView source, int first, float* words, ptrdiff_t stride) {
  for (int r = 0; r < source.rows(); ++r) {
    PrefetchRowAhead(source, r);
    Math::RoundRow(source.RowData(r), source.cols(),
                   reinterpret_cast<char*>(words + r * stride) + ptrdiff_t{2} * first);
  }
}

// A row at either end may share its words with a row of another piece.
template <class Math>
void RoundAcross(ConstMatrixView source, int first, int col, const Panels& target) {
  const Panels panels = target;
  const int inset = col % panels.width;
  float* words = panels.At(first / 2, col);
  for (int r = -(first % 2); r < source.rows(); r += 2, words += panels.width) {
    PrefetchRowAhead(source, r + 1);
    PrefetchRowAhead(source, r + 2);
    const float *lower = source.RowData(std::max(r, 0)),
                *upper = source.RowData(std::min(r + 1, source.rows() - 1));
    const int32_t kept = r < 0 ? 0xffff : r + 1 == source.rows() ? ~0xffff : 0;
    ForPanels(inset, source.cols(), words, panels, [=](int done, int cols, float* to) JEBENA_BODY {
      ForVectors(cols, [=](auto at) JEBENA_BODY {
        const Vec pair = Math::Pair(at.Load(lower + done), at.Load(upper + done)),
                  mask = hn::BitCast(kWide, SplatWord(kept));
        at.Store(kept == 0 ? pair : hn::Or(hn::And(mask, at.Load(to)), hn::AndNot(mask, pair)), to);
      });
    });
  }
}

template <class Math>
Multiplier InVectors(const char* name, bool is_emulated) {
  return {name, 2, 2, is_emulated, RoundAlong<Math>, RoundAcross<Math>, MultiplyStrip<Math>, Spin<Math>};
}

std::vector<Multiplier> Bf16Multipliers() {
  std::vector<Multiplier> all = {InVectors<EmulatedBf16>("emulated bf16", true)};
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  all.push_back({"a model of AMX", 2, 2 * kAmxSide, true, RoundAlong<EmulatedBf16>, RoundAcross<EmulatedBf16>,
                 MultiplyOnAmx<ModelOfAmx>, SpinAmx<ModelOfAmx>});
  if (!ExtensionsOfCpu().avx512_bf16) return all;
  all.insert(all.begin(), InVectors<NativeBf16>("bf16", false));
  if (MayUseAmx())
    all.insert(all.begin(), {"bf16 on AMX", 2, 2 * kAmxSide, false, RoundAlong<NativeBf16>,
                             RoundAcross<NativeBf16>, MultiplyOnAmx<Amx>, SpinAmx<Amx>});
#endif
  return all;
}
