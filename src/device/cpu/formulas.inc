// The formulas of device/formulas.inc, a vector at a time.

HWY_INLINE Vec Sigmoid(Vec x) {
  return hn::Div(Splat(1), hn::Add(Splat(1), PowerOfTwo(hn::Mul(x, Splat(-kLog2OfE)))));
}
// Within 2e-7, which near zero is less than a float could hold.
HWY_INLINE Vec Tanh(Vec x) { return hn::MulSub(Splat(2), Sigmoid(hn::Add(x, x)), Splat(1)); }
// The slopes, from the values.
HWY_INLINE Vec SigmoidSlope(Vec y) { return hn::NegMulAdd(y, y, y); }
HWY_INLINE Vec TanhSlope(Vec y) { return hn::NegMulAdd(y, y, Splat(1)); }

namespace formula {

// A vector that mixes with floats.
struct Real {
  HWY_INLINE Real(Vec lanes) : lanes(lanes) {}           // NOLINT(google-explicit-constructor)
  HWY_INLINE Real(float value) : lanes(Splat(value)) {}  // NOLINT(google-explicit-constructor)

  Vec lanes;
};

HWY_INLINE Real operator+(Real p, Real q) { return hn::Add(p.lanes, q.lanes); }
HWY_INLINE Real operator-(Real p, Real q) { return hn::Sub(p.lanes, q.lanes); }
HWY_INLINE Real operator*(Real p, Real q) { return hn::Mul(p.lanes, q.lanes); }
HWY_INLINE Real operator/(Real p, Real q) { return hn::Div(p.lanes, q.lanes); }
HWY_INLINE Real MulAdd(Real p, Real q, Real r) { return hn::MulAdd(p.lanes, q.lanes, r.lanes); }
HWY_INLINE Real Exp(Real x) { return PowerOfTwo((x * kLog2OfE).lanes); }
HWY_INLINE Real Sigmoid(Real x) { return HWY_NAMESPACE::Sigmoid(x.lanes); }
HWY_INLINE Real Tanh(Real x) { return hn::Tanh(kWide, x.lanes); }

// Unlike Highway's, this keeps a NaN.
HWY_INLINE Real Clamp(Real x, float lower, float upper) {
  const Vec raised = hn::IfThenElse(hn::Lt(x.lanes, Splat(lower)), Splat(lower), x.lanes);
  return hn::IfThenElse(hn::Gt(raised, Splat(upper)), Splat(upper), raised);
}

HWY_INLINE Real Within(Real x, float lower, float upper, Real y) {
  return hn::IfThenElseZero(hn::And(hn::Gt(x.lanes, Splat(lower)), hn::Lt(x.lanes, Splat(upper))), y.lanes);
}

// Abramowitz and Stegun's 7.1.26, which is within 1.5e-7.
HWY_INLINE Real Erf(Real x) {
  const Real t = 1.0F / MulAdd(hn::Abs(x.lanes), 0.3275911F, Real(1.0F));
  Real series = MulAdd(t, 1.061405429F, -1.453152027F);
  series = MulAdd(MulAdd(MulAdd(series, t, 1.421413741F), t, -0.284496736F), t, 0.254829592F);
  return hn::CopySign((1.0F - series * t * Exp(-1.0F * x * x)).lanes, x.lanes);
}

#define JEBENA_RULE HWY_INLINE
#define JEBENA_RULE_BODY JEBENA_BODY
#include "device/formula_rules.inc"
#undef JEBENA_RULE
#undef JEBENA_RULE_BODY

}  // namespace formula

// out = map(an element of each input).
template <class Map, class... Views>
HWY_INLINE void MapElements(const Map& map, MatrixView out, Views... inputs) {
  for (int r = 0; r < out.rows(); ++r) {
    ForVectors(out.cols(), [&](auto at) JEBENA_BODY {
      at.Store(map(formula::Real(at.Load(inputs.RowData(r)))...).lanes, out.RowData(r));
    });
  }
}

void MapFormula(Formula formula, ConstMatrixView x, ConstMatrixView z, MatrixView y) {
  formula::WithValue(formula, [&](auto value) JEBENA_BODY { MapElements(value, y, x, z); });
}

void MapFormulaBackward(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z,
                        ConstMatrixView dy, MatrixView gradient) {
  formula::WithGradient(formula, by_second,
                        [&](auto rule) JEBENA_BODY { MapElements(rule, gradient, x, z, dy); });
}
