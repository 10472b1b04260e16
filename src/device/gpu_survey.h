// What this machine offers for computing on a GPU, and what stands in the way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jebena {

struct GpuFault {
  enum Kind {
    kNone,
    kNoModule,  // This build was made without the CUDA toolkit.
    kNoDriver,
    kNoDevice,
    kBrokenModule,
    kOldDriver,
    kBrokenDriver,
    kCublas,
    kArchitecture,
    kBusy,  // Another process holds it in exclusive mode.
    kMemory,
  };

  explicit operator bool() const { return kind != kNone; }
  // As on any machine without a GPU: nothing is amiss unless one was expected.
  bool is_absence() const { return kind == kNoModule || kind == kNoDriver || kind == kNoDevice; }
  bool may_pass() const { return kind == kBusy || kind == kMemory; }

  Kind kind = kNone;
  std::string message = {};  // One sentence: the versions or amounts found, and the mend.
};

struct GpuSurvey {
  struct Gpu {
    // "GPU 0 (NVIDIA T4, compute capability 7.5, 14.3 GB of 14.6 GB free)".
    std::string ToString() const;

    int index = 0;  // Among those of CUDA_VISIBLE_DEVICES.
    std::string name = {};
    int major = 0, minor = 0;
    int64_t total_bytes = 0, free_bytes = -1;  // Negative if the GPU could not be asked.
    GpuFault fault = {};
  };

  // "13.0"; empty for what is missing, or was not reached because of an earlier fault. The driver's is the
  // newest CUDA that it can run.
  std::string runtime_version = {}, driver_version = {}, cublas_version = {};
  std::vector<Gpu> gpus = {};
  int chosen = -1;      // The usable GPU with the most free memory,
  GpuFault fault = {};  // or why there is none.
};

// Loads the CUDA module, if there is one, and makes the checks that precede any work. Does not throw.
GpuSurvey SurveyGpus();
// Whether this build has the module, whatever the machine has.
bool HasGpuModule();

}  // namespace jebena
