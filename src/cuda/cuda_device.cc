// The device itself, and its operations on single elements and rows.
#include "cuda/cuda_device.h"

#include "cuda/kernels/elements.h"
#include "cuda/kernels/rows.h"
#include "cuda/launch.h"

namespace jebena::gpu {

static_assert(kNone == kNoRow);

CudaDevice::CudaDevice(const GpuSurvey& survey, GpuMath math, int host_threads)
    : math_(math), pool_(host_threads) {
  // A guess for the plan's times: 64 multiply-adds a cycle at 1.4 GHz, of which training sustains half.
  constexpr double kFlopsPerMultiprocessor = 0.5 * 64 * 2 * 1.4e9;
  int multiprocessors = 0;
  size_t free = 0, total = 0;
  Check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, survey.chosen), "starting");
  Check(cudaMemGetInfo(&free, &total), "starting");
  nominal_flops_ = kFlopsPerMultiprocessor * multiprocessors;
  free_bytes_ = static_cast<int64_t>(free);
  description_ = fmt::format("{} in {}, with CUDA {}, a driver for {} and cuBLAS {}",
                             survey.gpus[survey.chosen].ToString(),
                             math == GpuMath::kTf32   ? "tf32"
                             : math == GpuMath::kBf16 ? "bf16"
                                                      : "fp32",
                             survey.runtime_version, survey.driver_version, survey.cublas_version);
}

std::optional<OwnMemory> CudaDevice::own_memory() const {
  // Both are allowances: for the pool's fragments and the kernels that cuBLAS loads late, and for the host's
  // side of the driver and of cuBLAS.
  constexpr int64_t kShareKeptFree = 16, kLibraryBytes = 768 << 20;
  return OwnMemory{free_bytes_ - free_bytes_ / kShareKeptFree, kOverheadBytes,
                   kLibraryBytes + Queue::kMostStaged};
}

DeviceMemory CudaDevice::Allocate(size_t floats) {
  DeviceMemory memory(static_cast<float*>(queue_.Allocate(floats * sizeof(float))),
                      [queue = owner_](float* address) { queue->Free(address); });
  queue_.Zero(memory.get(), floats * sizeof(float));
  return memory;
}

void CudaDevice::Synchronize() {
  if (queue_.has_results_due()) queue_.Wait();
}

void CudaDevice::RunOnHost(int tasks, FunctionRef<void(int)> work) {
  pool_.Run(tasks, [&](int task, int) { work(task); });
}

void CudaDevice::Add(float alpha, ConstMatrixView x, float beta, MatrixView y) {
  CheckSameShape(x, y);
  ForElements(queue_, y, AddScaled{alpha, OnDevice(x), beta, OnDevice(y)});
}

void CudaDevice::Fill(float value, MatrixView y) { ForElements(queue_, y, FillWith{value, OnDevice(y)}); }

void CudaDevice::ScaleRows(ConstMatrixView factors, MatrixView y) {
  JEBENA_CHECK(factors.rows() == y.rows());
  ForElements(queue_, y, ScaleByRow{OnDevice(factors), OnDevice(y)});
}

void CudaDevice::Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) {
  CheckSameShape(x, y);
  JEBENA_CHECK(mask.cols() == x.cols() && (x.empty() || x.rows() % mask.rows() == 0));
  ForElements(queue_, y, ApplyMask{OnDevice(x), OnDevice(mask), OnDevice(y)});
}

void CudaDevice::PenalizeScores(float l2, float excess, ConstMatrixView scores, MatrixView gradient) {
  CheckSameShape(scores, gradient);
  ForElements(queue_, scores, ScorePenalty{l2, excess, kScoreLimit, OnDevice(scores), OnDevice(gradient)});
}

void CudaDevice::LogSoftmax(ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  ForRows(queue_, x.rows(), RowLogSoftmax{OnDevice(x), OnDevice(y)});
}

void CudaDevice::LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) {
  CheckSameShape(y, dy, dx);
  ForRows(queue_, y.rows(), RowLogSoftmaxBackward{OnDevice(y), OnDevice(dy), OnDevice(dx)});
}

void CudaDevice::NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  const float norm = static_cast<float>(x.cols()) * target_rms * target_rms;
  ForRows(queue_, x.rows(), RowNormalize{norm, OnDevice(x), {}, OnDevice(y)});
}

void CudaDevice::NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy,
                                       MatrixView dx) {
  CheckSameShape(x, dy, dx);
  const float norm = static_cast<float>(x.cols()) * target_rms * target_rms;
  ForRows(queue_, x.rows(), RowNormalize{norm, OnDevice(x), OnDevice(dy), OnDevice(dx)});
}

}  // namespace jebena::gpu
