#pragma once

#include <cuda_runtime_api.h>

#include "base/error.h"

namespace jebena::gpu {

// Throws unless the call succeeded.
inline void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  Fail(
      "the GPU failed in {}: {} (CUDA error {}); 'make gpu-check' tests it, and --use-gpu=no does without it",
      doing, cudaGetErrorString(status), static_cast<int>(status));
}

}  // namespace jebena::gpu
