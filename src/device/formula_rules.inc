// The values and derivatives of formulas.inc, for a device that has defined
//   Real, with the operations that formulas use, and Within(x, lower, upper, y): y if x is strictly between,
//   else 0; JEBENA_RULE and JEBENA_RULE_BODY, the attributes of its functions and lambdas.

// The slopes, from the values.
JEBENA_RULE Real SigmoidSlope(Real y) { return MulAdd(-1.0F * y, y, y); }
JEBENA_RULE Real TanhSlope(Real y) { return MulAdd(-1.0F * y, y, 1.0F); }

// A value with its derivative in one direction.
struct Dual {
  JEBENA_RULE Dual(Real value, Real slope) : value(value), slope(slope) {}
  JEBENA_RULE Dual(float constant) : value(constant), slope(0.0F) {}  // NOLINT(google-explicit-constructor)

  Real value, slope;
};

JEBENA_RULE Dual operator+(Dual p, Dual q) { return {p.value + q.value, p.slope + q.slope}; }
JEBENA_RULE Dual operator-(Dual p, Dual q) { return {p.value - q.value, p.slope - q.slope}; }
JEBENA_RULE Dual operator*(Dual p, Dual q) {
  return {p.value * q.value, p.slope * q.value + p.value * q.slope};
}
JEBENA_RULE Dual operator/(Dual p, Dual q) {
  const Real y = p.value / q.value;
  return {y, (p.slope - y * q.slope) / q.value};
}
JEBENA_RULE Dual MulAdd(Dual p, Dual q, Dual r) { return p * q + r; }
JEBENA_RULE Dual Clamp(Dual p, float lower, float upper) {
  return {Clamp(p.value, lower, upper), Within(p.value, lower, upper, p.slope)};
}
JEBENA_RULE Dual Erf(Dual p) {
  return {Erf(p.value), p.slope * 1.12837917F * Exp(-1.0F * p.value * p.value)};
}
JEBENA_RULE Dual Exp(Dual p) {
  const Real y = Exp(p.value);
  return {y, p.slope * y};
}
JEBENA_RULE Dual Sigmoid(Dual p) {
  const Real y = Sigmoid(p.value);
  return {y, p.slope * SigmoidSlope(y)};
}
JEBENA_RULE Dual Tanh(Dual p) {
  const Real y = Tanh(p.value);
  return {y, p.slope * TanhSlope(y)};
}

// Calls use(f), where f(x, z) takes two Reals or two Duals.
template <class Use>
JEBENA_RULE void WithValue(Formula formula, const Use& use) {
  const float a = formula.a, b = formula.b;
  switch (formula.kind) {
#define JEBENA_FORMULA(name, inputs, value) \
  case Formula::k##name:                    \
    return use([=](auto x, [[maybe_unused]] auto z) JEBENA_RULE_BODY { return value; });
#include "device/formulas.inc"
#undef JEBENA_FORMULA
    case Formula::kKinds:
      return;
  }
}

// Calls use(f), where f(x, z, dy) is the gradient at x, or if `by_second` at z. See Device::MapBackward.
template <class Use>
JEBENA_RULE void WithGradient(Formula formula, bool by_second, const Use& use) {
  if (formula.has_slope_in_value()) {
    return use([=](Real y, Real, Real dy) JEBENA_RULE_BODY {
      if (formula.kind == Formula::kClip) return Within(y, formula.a, formula.b, dy);
      return dy * (formula.kind == Formula::kTanh ? TanhSlope(y) : SigmoidSlope(y));
    });
  }
  WithValue(formula, [&](auto value) JEBENA_RULE_BODY {
    use([=](Real x, Real z, Real dy) JEBENA_RULE_BODY {
      return (by_second ? value(Dual(x, 0.0F), Dual(z, dy)) : value(Dual(x, dy), Dual(z, 0.0F))).slope;
    });
  });
}
