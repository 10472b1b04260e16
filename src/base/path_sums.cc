#include "base/path_sums.h"

namespace jebena {

// With s = 1 / (1 + exp(x)) and v = s (1 - s), the derivatives of f are -s, v, -v (1 - 2s) and v (1 - 6v).
LogAdder::LogAdder() {
  constexpr double kStep = 1.0 / kStepsPerUnit;
  for (int step = 0; step < kSteps; ++step) {
    const double x = (step + 0.5) * kStep, s = 1 / (1 + std::exp(x)), v = s * (1 - s);
    Series& series = series_[step];
    series = {std::log1p(std::exp(-x)), -s, v / 2, -v * (1 - 2 * s) / 6, v * (1 - 6 * v) / 24};
    for (size_t order = 1; order < series.size(); ++order) series[order] *= std::pow(kStep, order);
  }
}

const LogAdder& LogAdder::Get() {
  static const LogAdder kAdder;
  return kAdder;
}

}  // namespace jebena
