#include "device/cpu/cpu_device.h"
#include "device/orthonormal_rule.h"

namespace jebena {

void CpuDevice::OrthonormalResidual(float scale, MatrixView p, MatrixView factor) {
  double trace = 0, trace_of_square = 0;
  for (int i = 0; i < p.rows(); ++i) {
    trace += p(i, i);
    for (const double value : p.Row(i)) trace_of_square += value * value;
  }
  const OrthonormalRule rule(scale, p.rows(), trace, trace_of_square);
  for (int i = 0; i < p.rows(); ++i) p(i, i) -= rule.target;
  factor(0, 0) = rule.factor;
}

}  // namespace jebena
