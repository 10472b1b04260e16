// The vector type of the instruction set being compiled, and loops over rows of any length.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kWide;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kWide));
using Vec = hn::Vec<decltype(kWide)>;

HWY_INLINE Vec Splat(float value) { return hn::Set(kWide, value); }
HWY_INLINE Vec LoadLanes(const float* source) { return hn::LoadU(kWide, source); }
HWY_INLINE void StoreLanes(Vec value, float* target) { hn::StoreU(value, kWide, target); }
HWY_INLINE float SumLanes(Vec value) { return hn::GetLane(hn::SumOfLanes(kWide, value)); }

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
