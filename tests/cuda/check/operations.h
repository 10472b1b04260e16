// Every operation of the device seam, in trials that any device can run at any shape.
#pragma once

#include "cuda/check/trial.h"

namespace jebena {

// Odd and prime, and on both sides of a warp and of a block.
constexpr TrialShape kTrialShapes[] = {{1, 1}, {7, 3}, {37, 131}, {263, 33}};
// Of Difference. The two devices add in different orders, and have different exp and tanh.
constexpr double kOperationTolerance = 1e-4;

struct OperationTrial {
  Outcome RunOn(Device& device, TrialShape shape) const {
    Trial trial(device, shape, in_bf16);
    if (in_bf16 && device.own_memory()) device.SetPrecision(Precision::kBf16);
    run(trial);
    if (in_bf16 && device.own_memory()) device.SetPrecision(Precision::kUsual);
    return trial.Finish();
  }

  const char* name;
  void (*run)(Trial&);
  // On a GPU; the CPU stays in fp32. The inputs need no rounding, so only what is made of them gets any.
  bool in_bf16 = false;
  double tolerance = kOperationTolerance;
};

std::span<const OperationTrial> OperationTrials();

}  // namespace jebena
