// Every element-wise function: its name, its number of inputs, and its value. A row is all that a new one
// needs: both devices compile it, formula_rules.inc differentiates it, and ops/map.cc writes it as ONNX.
//
// The inputs are x and z, and a and b are constants of the call. A value is made of + - * /, Clamp, Erf, Exp,
// MulAdd, Sigmoid and Tanh.
// clang-format off
JEBENA_FORMULA(Clip, 1, Clamp(x, a, b))
JEBENA_FORMULA(Tanh, 1, Tanh(x))
JEBENA_FORMULA(Sigmoid, 1, Sigmoid(x))
JEBENA_FORMULA(Swish, 1, x * Sigmoid(x))
JEBENA_FORMULA(Gelu, 1, 0.5F * x * (1.0F + Erf(0.70710678F * x)))
JEBENA_FORMULA(Plus, 2, x + z)
JEBENA_FORMULA(Product, 2, x * z)
JEBENA_FORMULA(ScorePenalty, 1, MulAdd(x - Clamp(x, -kScoreLimit, kScoreLimit), b, x * a))
// clang-format on
