// The device itself, and its operations on single elements and rows.
#include "cuda/cuda_device.h"

#include <atomic>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/rows.h"
#include "cuda/launch.h"

namespace jebena::gpu {

static_assert(kNone == kNoRow);

CudaDevice::CudaDevice(const GpuSurvey& survey, GpuMath math, int host_threads)
    : math_(math), pool_(host_threads) {
  // Guesses for the plan's times: 64 multiply-adds a cycle at 1.4 GHz, of which training sustains half.
  constexpr double kFlopsPerMultiprocessor = 0.5 * 64 * 2 * 1.4e9, kFloatsPerMultiprocessor = 2e9,
                   kHost = 4e9;
  int multiprocessors = 0;
  size_t free = 0, total = 0;
  Check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, survey.chosen), "starting");
  Check(cudaMemGetInfo(&free, &total), "starting");
  const double flops = kFlopsPerMultiprocessor * multiprocessors;
  speed_ = {
      {math == GpuMath::kFp32 ? flops : 2 * flops, flops, kFloatsPerMultiprocessor * multiprocessors, kHost}};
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
                   kLibraryBytes + Queue::kMostStaged, Replay::kBytes};
}

DeviceMemory CudaDevice::Allocate(size_t floats) {
  DeviceMemory memory(static_cast<float*>(queue_.Take(floats * sizeof(float))),
                      [queue = owner_](float* address) { queue->GiveBack(address); });
  queue_.Zero(memory.get(), floats * sizeof(float));
  return memory;
}

void CudaDevice::SetPrecision(Precision precision) {
  Device::SetPrecision(precision);
  cublas_.math = precision == Precision::kFp32   ? GpuMath::kFp32
                 : precision == Precision::kBf16 ? GpuMath::kBf16
                                                 : math_;
}

// A trellis that was sent in a recording lies in its inbox.
void CudaDevice::Record(bool recurs, FunctionRef<void()> work) {
  queue_.Record(recurs, [&] {
    work();
    if (queue_.is_recording()) trellis_.reset();
  });
}

void CudaDevice::Borrow(int rows, int cols, DeviceMatrix& /*scratch*/, FunctionRef<void(MatrixView)> use) {
  use(MatrixBuffer<float>(queue_, rows, cols, Cublas::kAlignment).view());
}

// In a graph, a transfer is a copy from or to one of the boxes.
void CudaDevice::Upload(ConstMatrixView host, MatrixView target) {
  const size_t count = static_cast<size_t>(host.rows()) * host.cols();
  if (!queue_.is_recording() || host.stride() != host.cols() || count * sizeof(float) > Replay::kInboxBytes)
    return queue_.Upload(host, target);
  const Buffer<float> sent = queue_.Send(host.data(), count);
  Add(1, {(*sent).address(), host.rows(), host.cols()}, 0, target);
}

void CudaDevice::Download(ConstMatrixView source, MatrixView host) {
  const size_t count = static_cast<size_t>(host.rows()) * host.cols();
  if (!queue_.is_recording() || count * sizeof(float) > Replay::kOutboxBytes)
    return queue_.Download(source, host);
  const Buffer<float> result(queue_, count, Purpose::kResult);
  Add(1, source, 0, {(*result).address(), host.rows(), host.cols()});
  queue_.Fetch(*result, [host](std::span<const float> values) {
    host.CopyFrom(ConstMatrixView(values.data(), host.rows(), host.cols()));
  });
}

void CudaDevice::Synchronize() {
  if (queue_.has_results_due()) queue_.Wait();
}

void CudaDevice::RunOnHost(int tasks, FunctionRef<void(int)> work) {
  const std::lock_guard turn(pool_turn_);
  pool_.Run(tasks, [&](int task, int) { work(task); });
}

std::future<void> CudaDevice::StartOnHost(int tasks, std::function<void(int)> work) {
  return std::async(std::launch::async, [this, tasks, work = std::move(work)] {
    // These are LAPACK's, and more threads would only queue for the lock of OpenBLAS's allocator.
    constexpr int kMostThreads = 6;
    std::atomic<int> next = 0;
    RunOnHost(kMostThreads, [&](int) {
      for (int task = next++; task < tasks; task = next++) work(task);
    });
  });
}

void CudaDevice::Add(float alpha, ConstMatrixView x, float beta, MatrixView y) {
  CheckSameShape(x, y);
  const Changing<AddScaled::Factors> factors(queue_, {alpha, beta});
  ForElements(queue_, y, AddScaled{*factors, OnDevice(x), OnDevice(y)});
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

void CudaDevice::Softmax(float scale, std::span<const ColumnRange> ranges, MatrixView x) {
  std::vector<RowSoftmax::Range> host;
  for (const auto& [first, end] : ranges) host.push_back({first, end});
  const Buffer<RowSoftmax::Range> sent = queue_.Send(host);
  ForRows(queue_, x.rows(), RowSoftmax{scale, *sent, OnDevice(x)});
}

void CudaDevice::SoftmaxBackward(float scale, ConstMatrixView y, MatrixView gradient) {
  CheckSameShape(y, gradient);
  ForRows(queue_, y.rows(), RowSoftmaxBackward{scale, OnDevice(y), OnDevice(gradient)});
}

void CudaDevice::LogSoftmax(ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  ForRowsOfAnyLength<RowLogSoftmax>(queue_, x, y);
}

void CudaDevice::FindLargest(ConstMatrixView x, MatrixView columns) {
  ForRowsOfAnyLength<RowLargest>(queue_, x, columns);
}

void CudaDevice::LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) {
  CheckSameShape(y, dy, dx);
  ForRowsOfAnyLength<RowLogSoftmaxBackward>(queue_, y, dy, dx);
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
