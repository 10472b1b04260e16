// The formulas of device/formulas.inc, for EachElement.
#pragma once

#include "cuda/kernels/fragments.h"
#include "cuda/kernels/patterns.h"
#include "device/formula.h"

namespace jebena::gpu {

using Real = float;

JEBENA_KERNEL float MulAdd(float p, float q, float r) { return fmaf(p, q, r); }
JEBENA_KERNEL float Erf(float x) { return erff(x); }
JEBENA_KERNEL float Exp(float x) { return expf(x); }
JEBENA_KERNEL float Tanh(float x) { return tanhf(x); }
JEBENA_KERNEL float Within(float x, float lower, float upper, float y) {
  return x > lower && x < upper ? y : 0;
}

#define JEBENA_RULE JEBENA_KERNEL
#define JEBENA_RULE_BODY
#include "device/formula_rules.inc"

struct ApplyFormula {
  JEBENA_KERNEL Floats<2> Read(int r, int c) const { return {x(r, c), z(r, c)}; }
  JEBENA_KERNEL void operator()(int r, int c, Floats<2> read) const {
    float result = 0;
    WithValue(formula, [&](auto value) { result = value(read[0], read[1]); });
    y.Set(r, c, result);
  }
  void Touch(auto& touch) const { touch(x, z, y); }

  Formula formula;
  In x, z;
  EitherOut y;
};

struct ApplyFormulaBackward {
  JEBENA_KERNEL Floats<3> Read(int r, int c) const { return {x(r, c), z(r, c), dy(r, c)}; }
  JEBENA_KERNEL void operator()(int r, int c, Floats<3> read) const {
    float result = 0;
    WithGradient(formula, by_second, [&](auto rule) { result = rule(read[0], read[1], read[2]); });
    gradient.Set(r, c, result);
  }
  void Touch(auto& touch) const { touch(x, z, dy, gradient); }

  Formula formula;
  bool by_second;
  In x, z, dy;
  EitherOut gradient;
};

}  // namespace jebena::gpu
