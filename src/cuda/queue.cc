#include "cuda/queue.h"

#include <bit>
#include <cstring>

#include "base/log.h"
#include "base/memory.h"

namespace jebena::gpu {
namespace {

// Transfers are cut into pieces of at most about this size.
constexpr size_t kPieceBytes = 8 << 20;

size_t BytesOf(ConstMatrixView matrix) { return sizeof(float) * matrix.rows() * matrix.cols(); }

int RowsPerPiece(ConstMatrixView matrix) {
  return static_cast<int>(std::max<size_t>(kPieceBytes / (sizeof(float) * matrix.cols()), 1));
}

}  // namespace

Queue::Queue() {
  int device = 0, has_pools = 0;
  Check(cudaGetDevice(&device), "starting");
  Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "making a stream");
  Check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device), "starting");
  if (has_pools == 0) {
    Warn("This GPU's driver has no memory pools, so every operation waits for it; expect it to be slow");
    return;
  }
  // By default the pool would give back what is unused at every wait, and ask for it again in every step.
  uint64_t everything = UINT64_MAX;
  Check(cudaDeviceGetDefaultMemPool(&pool_, device), "finding its memory pool");
  Check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &everything),
        "setting its memory pool");
}

// Results that are still due are dropped: their places may be gone.
Queue::~Queue() {
  FreeKept();
  cudaStreamSynchronize(stream_);
  if (replay_ != nullptr) Free(std::exchange(replay_, nullptr)->memory());
  for (const Chunk& chunk : chunks_) cudaFreeHost(chunk.memory);
  if (pool_ != nullptr) cudaMemPoolTrimTo(pool_, 0);
  cudaStreamDestroy(stream_);
}

void* Queue::Allocate(size_t bytes) {
  void* address = nullptr;
  if (bytes == 0) return address;
  Flush();
  cudaError_t status =
      pool_ == nullptr ? cudaMalloc(&address, bytes) : cudaMallocAsync(&address, bytes, stream_);
  if (status == cudaErrorMemoryAllocation && pool_ != nullptr) {
    // Memory that queued work is done with becomes free only once that has run.
    FreeKept();
    Check(cudaStreamSynchronize(stream_), "its work");
    Check(cudaMemPoolTrimTo(pool_, 0), "giving back memory");
    status = cudaMallocAsync(&address, bytes, stream_);
  }
  if (status == cudaErrorMemoryAllocation) {
    size_t free = 0, total = 0;
    cudaMemGetInfo(&free, &total);
    Fail(
        "the GPU has {} of {} free, and {} more are needed; if another program has taken some since the "
        "start, "
        "end it, and otherwise give a lower --max-memory or a smaller batch",
        FormatBytes(free), FormatBytes(total), FormatBytes(bytes));
  }
  Check(status, "getting memory");
  return address;
}

// The same requests then get the same addresses. An arena grows as a job meets its shapes, so it may take the
// larger one of the job before.
void* Queue::Take(size_t bytes) {
  constexpr size_t kLeastArena = 1 << 20, kMostGrowth = 4;
  if (!keeps_ || bytes == 0) return Allocate(bytes);
  const auto fit = kept_.lower_bound({bytes, nullptr});
  if (fit == kept_.end() || fit->first > (bytes < kLeastArena ? bytes : kMostGrowth * bytes)) {
    if (bytes >= kLeastArena) FreeKept();
    return taken_.emplace(Allocate(bytes), bytes).first->first;
  }
  const auto [size, address] = kept_.extract(fit).value();
  return taken_.emplace(address, size).first->first;
}

void Queue::GiveBack(void* address) noexcept {
  const auto taken = taken_.extract(address);
  taken ? static_cast<void>(kept_.emplace(taken.mapped(), address)) : Free(address);
}

void Queue::FreeKept() noexcept {
  for (const auto& [size, address] : std::exchange(kept_, {})) Free(address);
}

void* Queue::Borrow(size_t bytes, Purpose purpose) {
  void* address = !recording_ || bytes == 0     ? nullptr
                  : purpose == Purpose::kResult ? replay_->PlaceResult(bytes)
                                                : replay_->Borrow(bytes);
  return address != nullptr ? address : Allocate(bytes);
}

void Queue::Free(void* address) noexcept {
  if (address == nullptr || (replay_ != nullptr && replay_->Return(address))) return;
  if (recording_ && !replay_->recording().empty()) return freed_.push_back(address);
  if (pool_ == nullptr) cudaStreamSynchronize(stream_);
  pool_ == nullptr ? cudaFree(address) : cudaFreeAsync(address, stream_);
}

void Queue::Zero(void* address, size_t bytes) {
  Flush();
  if (bytes > 0) Check(cudaMemsetAsync(address, 0, bytes, stream_), "clearing memory");
}

void* Queue::Stage(size_t bytes) {
  constexpr size_t kAlignment = 64, kFirstChunk = 1 << 20, kLargestUsualChunk = 64 << 20;
  Flush();
  bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (staged_ > 0 && staged_ + bytes > kMostStaged) Wait();
  staged_ += bytes;
  auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& c) { return c.size - c.used >= bytes; });
  if (chunk == chunks_.end()) {
    const size_t usual =
        chunks_.empty() ? kFirstChunk : std::min(2 * chunks_.back().size, kLargestUsualChunk);
    const size_t size = std::max(std::bit_ceil(bytes), usual);
    void* memory = nullptr;
    Check(cudaMallocHost(&memory, size), "pinning host memory");
    chunk = chunks_.insert(chunk, {static_cast<char*>(memory), size, 0});
  }
  return chunk->memory + std::exchange(chunk->used, chunk->used + bytes);
}

void Queue::CopyRows(ConstMatrixView source, MatrixView target, cudaMemcpyKind kind) {
  const int cols = source.cols();
  const bool gapless = source.rows() == 1 || (source.stride() == cols && target.stride() == cols);
  Check(gapless ? cudaMemcpyAsync(target.data(), source.data(), BytesOf(source), kind, stream_)
                : cudaMemcpy2DAsync(target.data(), sizeof(float) * target.stride(), source.data(),
                                    sizeof(float) * source.stride(), sizeof(float) * cols, source.rows(),
                                    kind, stream_),
        "copying a matrix");
}

void Queue::Upload(ConstMatrixView host, MatrixView target) {
  JEBENA_CHECK(host.rows() == target.rows() && host.cols() == target.cols());
  for (int first = 0, rows = 0; first < host.rows() && !host.empty(); first += rows) {
    rows = std::min(RowsPerPiece(host), host.rows() - first);
    const size_t bytes = BytesOf(host.Rows(first, rows));
    const MatrixView pinned(static_cast<float*>(Stage(bytes)), rows, host.cols());
    pinned.CopyFrom(host.Rows(first, rows));
    CopyRows(pinned, target.Rows(first, rows), cudaMemcpyHostToDevice);
  }
}

void Queue::Download(ConstMatrixView source, MatrixView host) {
  JEBENA_CHECK(host.rows() == source.rows() && host.cols() == source.cols());
  for (int first = 0, rows = 0; first < host.rows() && !host.empty(); first += rows) {
    rows = std::min(RowsPerPiece(host), host.rows() - first);
    const MatrixView piece = host.Rows(first, rows);
    const MatrixView pinned(static_cast<float*>(Stage(BytesOf(piece))), rows, host.cols());
    CopyRows(source.Rows(first, rows), pinned, cudaMemcpyDeviceToHost);
    due_.emplace_back([=] { piece.CopyFrom(pinned); });
  }
}

void* Queue::StartSend(const void* host, size_t bytes) {
  if (bytes == 0) return nullptr;
  if (void* boxed = recording_ ? replay_->Send(host, bytes) : nullptr) return boxed;
  const void* pinned = std::memcpy(Stage(bytes), host, bytes);
  void* target = Allocate(bytes);
  Check(cudaMemcpyAsync(target, pinned, bytes, cudaMemcpyHostToDevice, stream_), "copying a table");
  return target;
}

const void* Queue::StartFetch(const void* source, size_t bytes) {
  if (bytes == 0) return nullptr;
  if (const void* boxed = replay_ == nullptr ? nullptr : replay_->HostSide(source)) return boxed;
  void* pinned = Stage(bytes);
  Check(cudaMemcpyAsync(pinned, source, bytes, cudaMemcpyDeviceToHost, stream_), "copying a result");
  return pinned;
}

void Queue::Wait() {
  const std::vector<std::function<void()>> due = std::exchange(due_, {});
  Flush();
  if (replay_ != nullptr) replay_->FetchResults();
  Check(cudaStreamSynchronize(stream_), "its work");
  for (const auto& deliver : due) deliver();
  for (Chunk& chunk : chunks_) chunk.used = 0;
  staged_ = 0;
  if (replay_ != nullptr) replay_->EmptyBoxes();
}

void Queue::AllowReplay(bool allowed) {
  JEBENA_CHECK(!recording_);
  if (allowed == (replay_ != nullptr)) return;
  if (allowed) {
    replay_ = std::make_unique<Replay>(stream_, Allocate(Replay::kBytes));
    return;
  }
  Wait();
  Free(std::exchange(replay_, nullptr)->memory());
}

void Queue::Record(bool recurs, FunctionRef<void()> work) {
  if (replay_ == nullptr || recording_) return work();
  replay_->Begin(recurs);
  recording_ = true;
  try {
    work();
    Flush();
  } catch (...) {
    replay_->recording().Clear();
    recording_ = false;
    throw;
  }
  recording_ = false;
  JEBENA_CHECK(!replay_->has_lent());
}

void Queue::Unrecorded(FunctionRef<void()> work) {
  Flush();
  const bool was_recording = std::exchange(recording_, false);
  work();
  recording_ = was_recording;
}

void Queue::Flush() {
  if (!recording_) return;
  replay_->Flush();
  for (void* address : std::exchange(freed_, {})) Free(address);
}

}  // namespace jebena::gpu
