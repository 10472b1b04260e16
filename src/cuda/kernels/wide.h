// Numbers with the range of logs and the arithmetic of floats, and sums of them that lanes share.
//
// Adding logs takes an exp for each term, and doubles, which most GPUs do at a 32nd of the rate or less. A
// float with an integer for its exponent takes neither, and is as precise however small it gets.
#pragma once

#include <cstring>

#include "cuda/kernels/dialect.h"

namespace jebena::gpu {

// mantissa * 2^exponent, and 0 by default. Up to three may be multiplied before Normalized is due.
struct alignas(8) Wide {
  // A log of 9e7. A number beyond it is NaN, and one below its inverse is 0.
  static constexpr int kMostExponent = 1 << 27;
  // So that a product with 0 is never the leading term of a sum.
  static constexpr int kExponentOfZero = -4 * kMostExponent;

  float mantissa = 0;
  int exponent = kExponentOfZero;
};

// For n up to 127. It is 0 below the normal floats.
JEBENA_KERNEL float PowerOfTwo(int n) {
  const int bits = (n < -127 ? 0 : n + 127) << 23;
  float power = 0;
  memcpy(&power, &bits, sizeof(power));
  return power;
}

JEBENA_KERNEL Wide operator*(Wide a, Wide b) { return {a.mantissa * b.mantissa, a.exponent + b.exponent}; }

JEBENA_KERNEL Wide operator+(Wide a, Wide b) {
  const int top = a.exponent > b.exponent ? a.exponent : b.exponent;
  return {fmaf(a.mantissa, PowerOfTwo(a.exponent - top), b.mantissa * PowerOfTwo(b.exponent - top)), top};
}

// Of a part and its whole.
JEBENA_KERNEL float Ratio(Wide a, Wide b) {
  return a.mantissa / b.mantissa * PowerOfTwo(a.exponent - b.exponent);
}

JEBENA_KERNEL Wide Normalized(Wide x) {
  if (!(x.mantissa < INFINITY) || x.exponent > Wide::kMostExponent) return {NAN, 0};
  if (x.mantissa == 0 || x.exponent < -Wide::kMostExponent) return {};
  int shift = 0;
  const float mantissa = frexpf(x.mantissa, &shift);
  return {mantissa, x.exponent + shift};
}

JEBENA_KERNEL Wide WideExp(float x) {
  constexpr double kLn2 = 0.693147180559945309;
  constexpr auto kHigh = static_cast<float>(kLn2), kLow = static_cast<float>(kLn2 - kHigh);
  const float n = rintf(x * (1 / kHigh));
  if (n < -Wide::kMostExponent) return {};
  if (!(n <= Wide::kMostExponent)) return {NAN, 0};
  return {expf(fmaf(n, -kLow, fmaf(n, -kHigh, x))), static_cast<int>(n)};
}

// Neighbouring lanes, a power of two of them, that share the terms of a sum.
struct Team {
  JEBENA_KERNEL bool leads() const { return (threadIdx.x & (lanes - 1)) == 0; }

  // Of term(i) for i from `first` to before `end`. The whole warp must come here, if only with no terms.
  template <class Term>
  JEBENA_KERNEL Wide Sum(int first, int end, const Term& term) const {
    Wide sum;
    JEBENA_UNROLL_BY(4)
    for (int i = first + (threadIdx.x & (lanes - 1)); i < end; i += lanes) sum = sum + term(i);
    for (int other = lanes / 2; other > 0; other /= 2)
      sum = sum + Wide{ShuffleXor(sum.mantissa, other), ShuffleXor(sum.exponent, other)};
    return Normalized(sum);
  }

  int lanes;
};

// op(r, c, team) by a team for each element, and by some more beyond the last column.
template <class Op>
struct EachByTeam {
  JEBENA_KERNEL void operator()() const {
    op(blockIdx.x / row_blocks,
       blockIdx.x % row_blocks * (blockDim.x / team.lanes) + threadIdx.x / team.lanes, team);
  }

  Op op;
  int row_blocks;
  Team team;
};

}  // namespace jebena::gpu
