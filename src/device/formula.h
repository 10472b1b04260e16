// A row of formulas.inc, with its constants.
#pragma once

namespace jebena {

// Scores are clamped to this size in the denominator of LF-MMI, and penalised beyond it.
constexpr float kScoreLimit = 30;

struct Formula {
  enum Kind {
#define JEBENA_FORMULA(name, inputs, value) k##name,
#include "device/formulas.inc"
#undef JEBENA_FORMULA
    kKinds
  };
  struct Row {
    const char* name;
    int inputs;
  };
  static constexpr Row kRows[] = {
#define JEBENA_FORMULA(name, inputs, value) {#name, inputs},
#include "device/formulas.inc"
#undef JEBENA_FORMULA
  };

  // Training then need not keep the input.
  constexpr bool has_slope_in_value() const { return kind == kClip || kind == kTanh || kind == kSigmoid; }

  Kind kind = kClip;
  float a = 0, b = 0;
};

}  // namespace jebena
