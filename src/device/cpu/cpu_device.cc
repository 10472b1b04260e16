#include "device/cpu/cpu_device.h"

#include <sys/mman.h>

#include <cstring>
#include <numeric>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace jebena {
namespace {

class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResultsAndOperands); }
  FlushDenormals(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResultsAndOperands = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

// Tiles of about 128 KiB outweigh the cost of handing them out.
int RowsPerTile(ConstMatrixView shape) { return std::clamp((1 << 15) / std::max(shape.cols(), 1), 32, 256); }

}  // namespace

CpuDevice::CpuDevice(int threads, const cpu::Kernels& kernels)
    : kernels_(kernels),
      pool_(threads),
      strips_(*this, pool_.size(), cpu::kStripFloats),
      ahead_(pool_.size()) {
  for (AheadList& list : ahead_) list.starts.reserve(cpu::kStripFloats / 8);
}

std::string CpuDevice::Description() const {
  return fmt::format("CPU ({} thread{}, {}, {})", pool_.size(), pool_.size() == 1 ? "" : "s",
                     kernels_.instruction_set,
                     rounds_             ? bf16_->name
                     : kernels_.own_gemm ? "own GEMM"
                                         : "OpenBLAS GEMM for " + BlasKernelName());
}

void CpuDevice::SetPrecision(Precision precision) {
  Device::SetPrecision(precision);
  rounds_ = precision == Precision::kBf16 || precision == Precision::kAuto;
  if (rounds_ && !bf16_) bf16_ = kernels_.bf16_multipliers().front();
  if (precision == Precision::kAuto) rounds_ = !bf16_->is_emulated;
}

int64_t CpuDevice::ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const {
  const size_t workers = std::min((sequences + kernels_.lanes - 1) / kernels_.lanes, pool_.size());
  const size_t denominator = workers * cpu::DenominatorWorkspaceFloats(graph, frames, kernels_.lanes);
  // Products use the same memory. OpenBLAS packs into buffers of its own, one for each thread.
  constexpr size_t kPackedFloats = 1 << 21, kBlasFloats = 1 << 19;
  const size_t per_thread = kernels_.own_gemm ? cpu::kStripFloats : kBlasFloats;
  return static_cast<int64_t>(
      sizeof(float) * (std::max(denominator, kPackedFloats) + kMostHalvedFloats + pool_.size() * per_thread));
}

DeviceMemory CpuDevice::Allocate(size_t floats) {
  constexpr size_t kHugePage = 2 << 20, kCacheLine = 64;
  const size_t bytes = (floats * sizeof(float) / kCacheLine + 1) * kCacheLine;
  if (bytes < kHugePage) {
    void* memory = std::aligned_alloc(kCacheLine, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return {static_cast<float*>(std::memset(memory, 0, bytes)), [](float* data) { std::free(data); }};
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) FailWithErrno("cannot get {} MB of memory; try a smaller minibatch", bytes >> 20);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<float*>(memory), [bytes](float* data) { munmap(data, bytes); }};
}

void CpuDevice::Run(int tasks, FunctionRef<void(int, int)> work) {
  pool_.Run(tasks, [&](int task, int worker) {
    [[maybe_unused]] const FlushDenormals flush;
    work(task, worker);
  });
}

void CpuDevice::RunInShares(int units, int most, int period, FunctionRef<void(cpu::Range, int)> work) {
  shares_.Deal(units, most, period);
  Run(std::min(units, pool_.size()), [&](int, int worker) {
    for (cpu::Range claim = shares_.Claim(worker); claim.size() > 0; claim = shares_.Claim(worker))
      work(claim, worker);
  });
}

void CpuDevice::RunOnHost(int tasks, FunctionRef<void(int)> work) {
  Run(tasks, [&](int task, int) { work(task); });
}

int CpuDevice::CountTiles(ConstMatrixView shape) {
  return (shape.rows() + RowsPerTile(shape) - 1) / RowsPerTile(shape);
}

void CpuDevice::ForTiles(ConstMatrixView shape, FunctionRef<void(Tile)> work) {
  const int step = RowsPerTile(shape);
  RunInShares(CountTiles(shape), 1, 1, [&](cpu::Range tiles, int) {
    const int first = tiles.begin * step;
    work({tiles.begin, first, std::min(step, shape.rows() - first)});
  });
}

std::span<double> CpuDevice::HostScratch(size_t count) {
  if (host_scratch_.size() < count) host_scratch_.resize(2 * count);
  return {host_scratch_.data(), count};
}

void CpuDevice::Add(float alpha, ConstMatrixView x, float beta, MatrixView y) {
  CheckSameShape(x, y);
  ForTiles(x, [&](Tile tile) { kernels_.add(alpha, tile(x), beta, tile(y)); });
}

void CpuDevice::Fill(float value, MatrixView y) {
  ForTiles(y, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      if (value == 0) {
        std::memset(y.RowData(r), 0, y.Row(r).size_bytes());
      } else {
        std::ranges::fill(y.Row(r), value);
      }
    }
  });
}

void CpuDevice::SumSquares(const BlockMatrix& x, double* sum) {
  *sum = 0;
  for (const Block& block : x.blocks()) {
    const std::span<double> partial = HostScratch(CountTiles(block.view));
    ForTiles(block.view, [&](Tile tile) { partial[tile.index] = kernels_.sum_squares(tile(block.view)); });
    *sum = std::accumulate(partial.begin(), partial.end(), *sum);
  }
}

void CpuDevice::ScaleRows(ConstMatrixView factors, MatrixView y) {
  JEBENA_CHECK(factors.rows() == y.rows());
  ForTiles(y, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      if (factors(r, 0) != 1) kernels_.add(factors(r, 0), y.Rows(r, 1), 0, y.Rows(r, 1));
    }
  });
}

void CpuDevice::Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) {
  CheckSameShape(x, y);
  JEBENA_CHECK(mask.cols() == x.cols() && (x.empty() || x.rows() % mask.rows() == 0));
  ForTiles(x, [&](Tile tile) {
    for (int r = tile.first, end = r + tile.rows, rows = 0; r < end; r += rows) {
      rows = std::min(end - r, mask.rows() - r % mask.rows());
      kernels_.multiply(x.Rows(r, rows), mask.Rows(r % mask.rows(), rows), y.Rows(r, rows));
    }
  });
}

void CpuDevice::LogSoftmax(ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  ForTiles(x, [&](Tile tile) { kernels_.log_softmax(tile(x), tile(y)); });
}

void CpuDevice::LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) {
  CheckSameShape(y, dy, dx);
  ForTiles(y, [&](Tile tile) { kernels_.log_softmax_backward(tile(y), tile(dy), tile(dx)); });
}

void CpuDevice::FindLargest(ConstMatrixView x, MatrixView columns) {
  RunOnHost(x.rows(), [&](int r) {
    columns(r, 0) = static_cast<float>(std::ranges::max_element(x.Row(r)) - x.Row(r).begin());
  });
}

void CpuDevice::NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  ForTiles(x, [&](Tile tile) { kernels_.normalize_rows(target_rms, tile(x), tile(y)); });
}

void CpuDevice::NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy,
                                      MatrixView dx) {
  CheckSameShape(x, dy, dx);
  ForTiles(x, [&](Tile tile) { kernels_.normalize_rows_backward(target_rms, tile(x), tile(dy), tile(dx)); });
}

void CpuDevice::Softmax(float scale, std::span<const ColumnRange> ranges, MatrixView x) {
  ForTiles(x, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r)
      kernels_.softmax(scale, ranges[r % ranges.size()], x.Row(r));
  });
}

void CpuDevice::SoftmaxBackward(float scale, ConstMatrixView y, MatrixView gradient) {
  CheckSameShape(y, gradient);
  ForTiles(y, [&](Tile tile) { kernels_.softmax_backward(scale, tile(y), tile(gradient)); });
}

}  // namespace jebena
