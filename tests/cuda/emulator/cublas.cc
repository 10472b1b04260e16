// cuBLAS: the arguments are checked as its manual says, and the product is OpenBLAS's, by columns.
#include <cblas.h>
#include <cublas_v2.h>
#include <dlfcn.h>

#include <bit>
#include <cstring>

#include "cuda/emulator/internals.h"
#include "cuda/kernels/fragments.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

namespace jebena::emulator {
namespace {

// As it is stored.
struct ColumnMajor {
  bool IsValid() const { return rows >= 0 && cols >= 0 && leading >= std::max(rows, 1); }
  size_t Elements() const { return size_t{1} * leading * (cols - 1) + rows; }
  template <class T = float>
  T* Values(int index) const {
    return reinterpret_cast<T*>(
        BytesAt(static_cast<const T*>(address) + index * step, sizeof(T) * Elements(),
                "a matrix of cuBLAS went outside device memory; see its leading dimension"));
  }
  // Those of a batch may lie one after the other, or side by side within the leading dimension.
  bool OverlapsItself(int count) const {
    return count > 1 && step < Elements() && (step < rows || step * (count - 1) + rows > leading);
  }

  const void* address;
  int rows, cols, leading;
  long long step;
};

ColumnMajor Stored(const void* address, cublasOperation_t op, int rows, int cols, int leading,
                   long long step) {
  return {address, op == CUBLAS_OP_N ? rows : cols, op == CUBLAS_OP_N ? cols : rows, leading, step};
}

// The tensor cores keep 10 bits of a mantissa for TF32, and 7 for bf16.
const float* Rounded(const ColumnMajor& matrix, int index, cudaDataType stored, cublasComputeType_t type,
                     std::vector<float>& copy) {
  if (stored == CUDA_R_16BF) {
    const uint16_t* halves = matrix.Values<uint16_t>(index);
    copy.resize(TheMachine().skips_work ? 0 : matrix.Elements());
    for (float& value : copy) value = std::bit_cast<float>(uint32_t{*halves++} << 16);
    return copy.data();
  }
  if (type == CUBLAS_COMPUTE_32F || TheMachine().skips_work) return matrix.Values(index);
  const uint32_t unit = type == CUBLAS_COMPUTE_32F_FAST_TF32 ? 1 << 13 : 1 << 16;
  copy.assign(matrix.Values(index), matrix.Values(index) + matrix.Elements());
  for (float& value : copy) {
    if (value == value) value = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + unit / 2) & -unit);
  }
  return copy.data();
}

CBLAS_TRANSPOSE ToCblas(cublasOperation_t op) { return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans; }

}  // namespace
}  // namespace jebena::emulator

using namespace jebena::emulator;

// The back end's dlopen is linked to this. The library that is installed is the emulator itself.
extern "C" void* __real_dlopen(const char* file, int flags);
extern "C" void* __wrap_dlopen(const char* file, int flags) {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(&ToCblas), &self);
  const bool installed = file == "libcublas.so." + std::to_string(TheMachine().cublas);
  return __real_dlopen(installed ? self.dli_fname : (std::string("/emulator/") + file).c_str(), flags);
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  *value = type == MAJOR_VERSION ? TheMachine().cublas : 0;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE
             ? "an unsupported value or parameter was passed to the function"
             : "the requested functionality is not supported";
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  openblas_set_num_threads(1);
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(workspace) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  handle->workspace = workspace;
  handle->workspace_bytes = bytes;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a,
                                          cublasOperation_t op_b, int m, int n, int k, const void* alpha,
                                          const void* a_address, cudaDataType a_type, int lda,
                                          long long a_step, const void* b_address, cudaDataType b_type,
                                          int ldb, long long b_step, const void* beta, void* c_address,
                                          cudaDataType c_type, int ldc, long long c_step, int count,
                                          cublasComputeType_t type, cublasGemmAlgo_t) {
  const ColumnMajor a = Stored(a_address, op_a, m, k, lda, a_step),
                    b = Stored(b_address, op_b, k, n, ldb, b_step);
  const ColumnMajor c = {c_address, m, n, ldc, c_step};
  if (!a.IsValid() || !b.IsValid() || !c.IsValid() || count < 0) return CUBLAS_STATUS_INVALID_VALUE;
  const bool may_round = type == CUBLAS_COMPUTE_32F_FAST_TF32 || type == CUBLAS_COMPUTE_32F_FAST_16BF;
  const bool is_listed = type == CUBLAS_COMPUTE_32F ? a_type == CUDA_R_32F || a_type == CUDA_R_16BF
                                                    : may_round && a_type == CUDA_R_32F;
  if (!is_listed || b_type != a_type || (c_type != CUDA_R_32F && c_type != a_type))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  if (c_address == a_address || c_address == b_address || c.OverlapsItself(count))
    Fault("a result of cuBLAS overlaps another matrix");
  // The scalars are on the host, and are read during the call.
  Defer(handle->stream, [=, context = *handle, alpha = *static_cast<const float*>(alpha),
                         beta = *static_cast<const float*>(beta)] {
    std::vector<float> a_copy, b_copy, c_copy;
    if (context.workspace != nullptr && !TheMachine().skips_work) {
      constexpr size_t kSpoilt = 64 << 10;
      std::memset(BytesAt(context.workspace, context.workspace_bytes, "cuBLAS's workspace is not allocated"),
                  -1, std::min(context.workspace_bytes, kSpoilt));
    }
    for (int i = 0; i < count; ++i) {
      const float *a_values = Rounded(a, i, a_type, type, a_copy),
                  *b_values = Rounded(b, i, b_type, type, b_copy);
      uint16_t* halves = c_type == CUDA_R_16BF ? c.Values<uint16_t>(i) : nullptr;
      float* c_values = const_cast<float*>(Rounded(c, i, c_type, CUBLAS_COMPUTE_32F, c_copy));
      if (TheMachine().skips_work) continue;
      cblas_sgemm(CblasColMajor, ToCblas(op_a), ToCblas(op_b), m, n, k, alpha, a_values, lda, b_values, ldb,
                  beta, c_values, ldc);
      // What lies between the columns is not written.
      for (size_t at = 0; halves != nullptr && at < c.Elements(); ++at) {
        if (at % ldc < m) jebena::gpu::Put(halves[at], c_values[at]);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                            int n, int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                            const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t type,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0,
                                    beta, c, c_type, ldc, 0, 1, type, algorithm);
}
