#include "cuda/cublas.h"

#include <dlfcn.h>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/products.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

// The header overloads the two products for old programs. These are the ones that the library has.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
using BatchedGemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                     const void*, const void*, cudaDataType, int, long long, const void*,
                                     cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                     long long, int, cublasComputeType_t, cublasGemmAlgo_t);
static_assert(requires(GemmEx * plain, BatchedGemmEx* batched) {
  plain = cublasGemmEx;
  batched = cublasGemmStridedBatchedEx;
});

struct CublasCalls {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasSetWorkspace_v2) set_workspace;
  decltype(&cublasGetStatusString) describe;
  GemmEx* gemm;
  BatchedGemmEx* batched_gemm;
} calls;

template <class Function>
bool Find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

// "13.1.0".
std::string VersionOf(void* library) {
  decltype(&cublasGetProperty) property = nullptr;
  int major = 0, minor = 0, patch = 0;
  if (!Find(library, "cublasGetProperty", property)) return "of no known version";
  property(MAJOR_VERSION, &major);
  property(MINOR_VERSION, &minor);
  property(PATCH_LEVEL, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

std::string LibraryName(int major) { return fmt::format("libcublas.so.{}", major); }

void CheckCublas(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  Fail("cuBLAS failed in {}: {}; 'make gpu-check' tests the GPU, and --use-gpu=no does without it", doing,
       calls.describe(status));
}

// A single row may have any stride.
template <class T>
int LeadingDimension(DeviceView<T> m) {
  return m.rows() == 1 ? std::max(m.stride(), m.cols()) : m.stride();
}

// To cuBLAS, which goes by columns, each matrix is its transpose; so it is asked for c' = op(b)' op(a)'.
template <class T, class Result>
struct ProductCall {
  static constexpr cudaDataType kType = std::is_same_v<T, Half> ? CUDA_R_16BF : CUDA_R_32F,
                                kResultType = std::is_same_v<Result, Half> ? CUDA_R_16BF : CUDA_R_32F;

  void Start(cudaStream_t /*that of the handle*/) const {
    const cublasOperation_t first = op_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                            second = op_a ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int depth = op_a ? a.rows() : a.cols();
    const int lda = LeadingDimension(a), ldb = LeadingDimension(b), ldc = LeadingDimension(c);
    CheckCublas(calls.set_workspace(handle, workspace.address(), workspace.size()), "a matrix product");
    CheckCublas(
        batch.count == 1
            ? calls.gemm(handle, first, second, c.cols(), c.rows(), depth, &alpha, b.address(), kType, ldb,
                         a.address(), kType, lda, &beta, c.address(), kResultType, ldc, type,
                         CUBLAS_GEMM_DEFAULT)
            : calls.batched_gemm(handle, first, second, c.cols(), c.rows(), depth, &alpha, b.address(), kType,
                                 ldb, batch.b_step, a.address(), kType, lda, batch.a_step, &beta, c.address(),
                                 kResultType, ldc, batch.c_step, batch.count, type, CUBLAS_GEMM_DEFAULT),
        "a matrix product");
  }
  void Touch(Footprint& touch) const {
    for (int i = 0; i < batch.count; ++i)
      touch(Moved(a, i * batch.a_step), Moved(b, i * batch.b_step), Moved(c, i * batch.c_step));
    touch(workspace);
  }
  template <class View>
  static View Moved(View view, int64_t floats) {
    return View::AtAddress(view.address() + floats, view.rows(), view.cols(), view.stride());
  }

  cublasHandle_t handle;
  cublasComputeType_t type;
  float alpha, beta;
  Transpose op_a, op_b;
  DeviceView<const T> a, b;
  DeviceView<Result> c;
  Cublas::Batch batch;
  DeviceArray<char> workspace;
};

// cuBLAS cuts a deep product with a small result along its depth, as far as there is room for the parts. The
// room follows from the shape, since it decides the order of the sums.
size_t WorkspaceBytes(int rows, int cols, int depth) {
  constexpr size_t kLeast = 1 << 20, kDepthOfAPart = 128;
  const size_t parts = depth < 4 * kDepthOfAPart ? 0 : depth / kDepthOfAPart;
  return std::clamp(std::bit_ceil(parts * rows * cols * sizeof(float)), kLeast, Cublas::kMostWorkspaceBytes);
}

}  // namespace

GpuFault LoadCublas(std::string& version) {
  constexpr int kOldest = 10, kNewest = CUBLAS_VER_MAJOR + 3;
  const std::string wanted = LibraryName(CUBLAS_VER_MAJOR);
  const std::string mend =
      fmt::format("install cuBLAS {} and put the folder of {} in LD_LIBRARY_PATH", CUBLAS_VER_MAJOR, wanted);
  void* library = dlopen(wanted.c_str(), RTLD_LAZY);
  const char* complaint = library == nullptr ? dlerror() : nullptr;
  const std::string why = complaint == nullptr ? "not found" : complaint;
  // Only to tell what there is instead.
  for (int major = kNewest; major >= kOldest && library == nullptr; --major)
    library = dlopen(LibraryName(major).c_str(), RTLD_LAZY);
  if (library == nullptr) return {GpuFault::kCublas, fmt::format("there is no cuBLAS ({}); {}", why, mend)};

  version = VersionOf(library);
  if (!version.starts_with(fmt::format("{}.", CUBLAS_VER_MAJOR))) {
    return {GpuFault::kCublas,
            fmt::format("the cuBLAS here is {}, but this build has the headers of {}.{}; {}, or build again "
                        "with the toolkit that is here",
                        version, CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, mend)};
  }
  if (Find(library, "cublasCreate_v2", calls.create) && Find(library, "cublasDestroy_v2", calls.destroy) &&
      Find(library, "cublasSetStream_v2", calls.set_stream) &&
      Find(library, "cublasSetWorkspace_v2", calls.set_workspace) &&
      Find(library, "cublasGetStatusString", calls.describe) && Find(library, "cublasGemmEx", calls.gemm) &&
      Find(library, "cublasGemmStridedBatchedEx", calls.batched_gemm)) {
    return {};
  }
  return {GpuFault::kCublas, fmt::format("cuBLAS {} is incomplete ({}); {}", version, dlerror(), mend)};
}

Cublas::Cublas(Queue& queue, GpuMath math) : math(math), queue_(queue) {
  CheckCublas(calls.create(&handle_), "starting");
  CheckCublas(calls.set_stream(handle_, queue.stream()), "starting");
  // A new GPU may be running code that was built for an old one.
  cudaFuncAttributes attributes;
  Check(cudaFuncGetAttributes(&attributes, EntryOf<RoundBlocks>()), "starting");
  has_tensor_kernels_ = attributes.ptxVersion >= kLeastTensorArchitecture;
}

Cublas::~Cublas() { calls.destroy(handle_); }

void Cublas::Multiply(float alpha, ConstMatrixView a, Transpose op_a, ConstMatrixView b, Transpose op_b,
                      float beta, MatrixView c, Batch batch) const {
  Submit(math == GpuMath::kTf32   ? CUBLAS_COMPUTE_32F_FAST_TF32
         : math == GpuMath::kBf16 ? CUBLAS_COMPUTE_32F_FAST_16BF
                                  : CUBLAS_COMPUTE_32F,
         alpha, a, op_a, b, op_b, beta, c, batch);
}

void Cublas::Multiply(float alpha, View<const Half> a, Transpose op_a, View<const Half> b, Transpose op_b,
                      float beta, StoredView c) const {
  const auto submit = [&](auto result) {
    Submit(CUBLAS_COMPUTE_32F, alpha, a, op_a, b, op_b, beta, result, {1, 0, 0, 0});
  };
  c.is_rounded() ? submit(c.halves) : submit(MatrixView(c));
}

template <class T, class Result>
void Cublas::Submit(cublasComputeType_t type, float alpha, View<const T> a, Transpose op_a, View<const T> b,
                    Transpose op_b, float beta, View<Result> c, Batch batch) const {
  if (c.empty()) return;
  if constexpr (std::is_same_v<Result, float>) {
    for (int i = 0; spoils_results_ && beta == 0 && i < batch.count; ++i)
      ForElements(queue_, c, FillWith{NAN, ProductCall<T, Result>::Moved(OnDevice(c), i * batch.c_step)});
  }
  const size_t bytes = WorkspaceBytes(c.rows(), c.cols(), op_a ? a.rows() : a.cols());
  if (!queue_.is_recording() && (*workspace_).empty()) workspace_ = Buffer<char>(queue_, kMostWorkspaceBytes);
  const Buffer<char> own(queue_, queue_.is_recording() ? bytes : 0);
  queue_.Submit(ProductCall<T, Result>{handle_, type, alpha, beta, op_a, op_b, OnDevice(a), OnDevice(b),
                                       OnDevice(c), batch,
                                       (*(queue_.is_recording() ? own : workspace_)).Part(0, bytes)});
}

}  // namespace jebena::gpu
