// The scalars of a step of the semi-orthogonal constraint, for every device. optim/orthonormal.h derives
// them.
#pragma once

namespace jebena {

struct OrthonormalRule {
  // From tr(P) and tr(P P). A negative scale floats.
  constexpr OrthonormalRule(float scale, int order, double trace, double trace_of_square) {
    double goal = double{scale} * scale, speed = 0.125;
    if (scale < 0) {
      if (trace == 0) return;
      goal = trace_of_square / trace;
      // This is 1 at the goal. Far from it, the full speed could diverge.
      const double ratio = goal * order / trace;
      if (ratio > 1.02) speed /= 2;
      if (ratio > 1.1) speed /= 2;
    }
    target = static_cast<float>(goal);
    factor = static_cast<float>(-4 * speed / goal);
  }

  float target = 0, factor = 0;  // s^2, and -4 v / s^2.
};

}  // namespace jebena
