// cuBLAS, in rows. It is loaded only once a GPU has been found: that takes a quarter of a second, and a
// missing or wrong library is then a fault with a message and not the loader's.
#pragma once

#include <cublas_v2.h>

#include <cstdlib>

#include "cuda/queue.h"
#include "device/gpu_module.h"
#include "device/stored_view.h"

namespace jebena::gpu {

// Sets the version that was found, if any.
GpuFault LoadCublas(std::string& version);

class Cublas {
 public:
  // Rows that start at multiples of so many floats suit the tensor cores.
  static constexpr int kAlignment = 4;
  static constexpr size_t kMostWorkspaceBytes = 16 << 20;
  // Several products of one shape, whose matrices lie so many floats apart.
  struct Batch {
    int count;
    int64_t a_step, b_step, c_step;
  };

  // After LoadCublas has succeeded.
  Cublas(Queue& queue, GpuMath math);
  Cublas(const Cublas&) = delete;
  ~Cublas();

  // c = alpha op(a) op(b) + beta c.
  void Multiply(float alpha, ConstMatrixView a, Transpose op_a, ConstMatrixView b, Transpose op_b, float beta,
                MatrixView c, Batch batch = {1, 0, 0, 0}) const;
  void Multiply(float alpha, View<const Half> a, Transpose op_a, View<const Half> b, Transpose op_b,
                float beta, StoredView c) const;

  // Whether factors are to be rounded to halves by our kernels, which older GPUs cannot run.
  bool takes_halves() const { return math == GpuMath::kBf16 && has_tensor_kernels_; }

  GpuMath math;  // For factors that are floats.

 private:
  template <class T, class Result>
  void Submit(cublasComputeType_t type, float alpha, View<const T> a, Transpose op_a, View<const T> b,
              Transpose op_b, float beta, View<Result> c, Batch batch) const;

  Queue& queue_;
  mutable Buffer<char> workspace_;  // Of the products that run one after the other.
  cublasHandle_t handle_ = nullptr;
  bool has_tensor_kernels_ = false;
  // For compute-sanitizer's initcheck, which reports reads of what cuBLAS wrote on Hopper: results start as
  // NaN. The tool sees that store, and an element that cuBLAS left out would show in the values.
  bool spoils_results_ = std::getenv("JEBENA_GPU_SPOIL_RESULTS") != nullptr;
};

}  // namespace jebena::gpu
