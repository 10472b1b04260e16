// The boundary of the CUDA back end. It is a module that is loaded on demand, so that programs start quickly
// and run where there is no CUDA.
#pragma once

#include "device/device.h"
#include "device/gpu_survey.h"

namespace jebena {

// How the operands of matrix products may be rounded. Sums, and all other operations, are in fp32 or better.
enum class GpuMath { kFp32, kTf32, kBf16 };

struct GpuModule {
  // To be raised with any change to Device or its operands.
  static constexpr int kVersion = 5;

  int version;
  GpuSurvey (*survey)();
  std::unique_ptr<Device> (*open)(const GpuSurvey& survey, GpuMath math, int host_threads);
};

// The GPU that the survey chose.
std::unique_ptr<Device> OpenGpu(const GpuSurvey& survey, GpuMath math, int host_threads);

}  // namespace jebena

// The module's one entry point.
extern "C" const jebena::GpuModule* JebenaGpuModule();
