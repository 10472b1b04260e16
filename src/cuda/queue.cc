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
  Check(cudaStreamCreateWithFlags(&copies_, cudaStreamNonBlocking), "making a stream");
  Check(cudaEventCreateWithFlags(&copied_, cudaEventDisableTiming), "making an event");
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
  cudaStreamSynchronize(stream_);
  if (replay_ != nullptr) Free(std::exchange(replay_, nullptr)->memory());
  for (const Chunk& chunk : chunks_) cudaFreeHost(chunk.memory);
  if (pool_ != nullptr) cudaMemPoolTrimTo(pool_, 0);
  cudaEventDestroy(copied_);
  cudaStreamDestroy(copies_);
  cudaStreamDestroy(stream_);
}

void* Queue::AllocateOn(cudaStream_t stream, size_t bytes) {
  void* address = nullptr;
  if (bytes == 0) return address;
  cudaError_t status =
      pool_ == nullptr ? cudaMalloc(&address, bytes) : cudaMallocAsync(&address, bytes, stream);
  if (status == cudaErrorMemoryAllocation && pool_ != nullptr) {
    // Memory that queued work is done with becomes free only once that has run.
    Check(cudaStreamSynchronize(stream_), "its work");
    Check(cudaMemPoolTrimTo(pool_, 0), "giving back memory");
    status = cudaMallocAsync(&address, bytes, stream);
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

void* Queue::Allocate(size_t bytes) {
  if (bytes > 0) Flush();
  return AllocateOn(stream_, bytes);
}

void* Queue::Borrow(size_t bytes, Purpose purpose) {
  void* address = replay_ == nullptr || bytes == 0 ? nullptr
                  : purpose == Purpose::kResult    ? replay_->PlaceResult(bytes)
                  : recording_                     ? replay_->Borrow(bytes)
                                                   : nullptr;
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

void Queue::CopyRows(ConstMatrixView source, MatrixView target, cudaMemcpyKind kind, cudaStream_t stream) {
  const int cols = source.cols();
  const bool gapless = source.rows() == 1 || (source.stride() == cols && target.stride() == cols);
  Check(gapless ? cudaMemcpyAsync(target.data(), source.data(), BytesOf(source), kind, stream)
                : cudaMemcpy2DAsync(target.data(), sizeof(float) * target.stride(), source.data(),
                                    sizeof(float) * source.stride(), sizeof(float) * cols, source.rows(),
                                    kind, stream),
        "copying a matrix");
}

// A batch crosses the bus on a second stream while earlier work goes on. Its place in the arena may still be
// in use, so it lands elsewhere first.
void Queue::Upload(ConstMatrixView host, MatrixView target) {
  constexpr size_t kLeastAhead = 64 << 10;
  JEBENA_CHECK(host.rows() == target.rows() && host.cols() == target.cols());
  for (int first = 0, rows = 0; first < host.rows() && !host.empty(); first += rows) {
    rows = std::min(RowsPerPiece(host), host.rows() - first);
    const size_t bytes = BytesOf(host.Rows(first, rows));
    const MatrixView pinned(static_cast<float*>(Stage(bytes)), rows, host.cols());
    pinned.CopyFrom(host.Rows(first, rows));
    if (bytes < kLeastAhead || ahead_ + bytes > kMostAhead || pool_ == nullptr) {
      CopyRows(pinned, target.Rows(first, rows), cudaMemcpyHostToDevice, stream_);
      continue;
    }
    ahead_ += bytes;
    const MatrixView landing(static_cast<float*>(AllocateOn(copies_, bytes)), rows, host.cols());
    CopyRows(pinned, landing, cudaMemcpyHostToDevice, copies_);
    Check(cudaEventRecord(copied_, copies_), "ordering its streams");
    Check(cudaStreamWaitEvent(stream_, copied_, 0), "ordering its streams");
    CopyRows(landing, target.Rows(first, rows), cudaMemcpyDeviceToDevice, stream_);
    Free(landing.data());
  }
}

void Queue::Download(ConstMatrixView source, MatrixView host) {
  JEBENA_CHECK(host.rows() == source.rows() && host.cols() == source.cols());
  for (int first = 0, rows = 0; first < host.rows() && !host.empty(); first += rows) {
    rows = std::min(RowsPerPiece(host), host.rows() - first);
    const MatrixView piece = host.Rows(first, rows);
    const MatrixView pinned(static_cast<float*>(Stage(BytesOf(piece))), rows, host.cols());
    CopyRows(source.Rows(first, rows), pinned, cudaMemcpyDeviceToHost, stream_);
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
  staged_ = ahead_ = 0;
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

void Queue::Repeat(FunctionRef<void()> work) {
  if (replay_ == nullptr || recording_) return work();
  replay_->Begin();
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

void Queue::Flush() {
  if (!recording_) return;
  replay_->Flush();
  for (void* address : std::exchange(freed_, {})) Free(address);
}

}  // namespace jebena::gpu
