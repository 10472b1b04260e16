// The vector type of the instruction set being compiled, and loops over rows of any length.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kWide;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kWide));
using Vec = hn::Vec<decltype(kWide)>;

HWY_INLINE Vec Splat(float value) { return hn::Set(kWide, value); }
HWY_INLINE Vec LoadLanes(const float* source) { return hn::LoadU(kWide, source); }
HWY_INLINE void StoreLanes(Vec value, float* target) { hn::StoreU(value, kWide, target); }
HWY_INLINE float SumLanes(Vec value) { return hn::GetLane(hn::SumOfLanes(kWide, value)); }

// The same lanes as integers.
constexpr hn::RebindToSigned<decltype(kWide)> kWords;
using Words = hn::Vec<decltype(kWords)>;
HWY_INLINE Words SplatWord(int32_t value) { return hn::Set(kWords, value); }
HWY_INLINE Words BitsOf(Vec value) { return hn::BitCast(kWords, value); }

// 2^t, within 2e-7 of itself; 0 below 2^-126.5. Adding kShift rounds t, and leaves it as an exponent's bits.
HWY_INLINE Vec PowerOfTwo(Vec t) {
  constexpr float kShift = 0x1.8p23F + 127;
  t = hn::IfThenElse(hn::Lt(t, Splat(-127)), Splat(-127), t);
  t = hn::IfThenElse(hn::Gt(t, Splat(128)), Splat(128), t);
  const Vec shifted = hn::Add(t, Splat(kShift)), rest = hn::Sub(t, hn::Sub(shifted, Splat(kShift)));
  Vec series = Splat(1.5403530e-4F);
#pragma GCC unroll 6
  for (const float term : {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
    series = hn::MulAdd(series, rest, Splat(term));
  return hn::Mul(series, hn::BitCast(kWide, hn::ShiftLeft<23>(BitsOf(shifted))));
}
constexpr float kLog2OfE = 1.44269504F;

// A vector's worth of columns of any row.
struct WholeVector {
  HWY_INLINE Vec Load(const float* row, float /*padding*/ = 0) const { return LoadLanes(row + col); }
  HWY_INLINE void Store(Vec value, float* row) const { StoreLanes(value, row + col); }

  int col;
};

// The columns that are left over. The other lanes read as `padding`, and touch no memory.
struct PartVector {
  HWY_INLINE Vec Load(const float* row, float padding = 0) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    float lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = i < count ? row[col + i] : padding;
    return LoadLanes(lanes);
#else
    const auto mask = hn::FirstN(kWide, count);
    return hn::IfThenElse(mask, hn::MaskedLoad(mask, kWide, row + col), Splat(padding));
#endif
  }
  HWY_INLINE void Store(Vec value, float* row) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    float lanes[kLanes];
    StoreLanes(value, lanes);
    for (int i = 0; i < count; ++i) row[col + i] = lanes[i];
#else
    hn::BlendedStore(value, hn::FirstN(kWide, count), kWide, row + col);
#endif
  }

  int col, count;
};

template <class Body>
HWY_INLINE void ForVectors(int cols, const Body& body) {
  int col = 0;
  for (; col + kLanes <= cols; col += kLanes) body(WholeVector{col});
  if (col < cols) body(PartVector{col, cols - col});
}

// Without this a loop body that is used for both kinds of vector stays a call.
#undef JEBENA_BODY
#define JEBENA_BODY HWY_ATTR __attribute__((always_inline))
