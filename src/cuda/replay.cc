#include "cuda/replay.h"

#include <utility>

#include "cuda/status.h"

namespace jebena::gpu {
namespace {

// As CUDA aligns its own allocations, since cuBLAS may choose its kernels by the addresses.
size_t Aligned(size_t bytes) {
  constexpr size_t kAlignment = 256;
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace

Replay::Replay(cudaStream_t stream, void* memory)
    : stream_(stream),
      inbox_{static_cast<char*>(memory), kInboxBytes},
      outbox_{inbox_.device + kInboxBytes, kOutboxBytes},
      ring_(outbox_.device + kOutboxBytes),
      ring_next_(ring_) {
  void* pinned = nullptr;
  Check(cudaMallocHost(&pinned, kInboxBytes + kOutboxBytes), "pinning host memory");
  inbox_.host = static_cast<char*>(pinned);
  outbox_.host = inbox_.host + kInboxBytes;
  // The gaps between results are fetched with them.
  Check(cudaMemsetAsync(outbox_.device, 0, kOutboxBytes, stream_), "clearing memory");
}

Replay::~Replay() { cudaFreeHost(inbox_.host); }

// Going round puts off the reuse of memory, which would make one call wait for another.
void* Replay::Borrow(size_t bytes) {
  bytes = Aligned(bytes);
  for (char* place : {ring_next_, ring_}) {
    for (const auto& [start, size] : lent_) {
      if (start < place + bytes && place < start + size) place = start + size;
    }
    if (place + bytes > ring_ + kRingBytes) continue;
    ring_next_ = place + bytes;
    lent_[place] = bytes;
    return place;
  }
  return nullptr;
}

char* Replay::Take(Box& box, size_t bytes) {
  bytes = Aligned(bytes);
  if (box.used + bytes > box.size) return nullptr;
  char* place = box.device + std::exchange(box.used, box.used + bytes);
  lent_[place] = bytes;
  return place;
}

void* Replay::Send(const void* host, size_t bytes) {
  char* place = Take(inbox_, bytes);
  if (place != nullptr) std::memcpy(inbox_.host + (place - inbox_.device), host, bytes);
  return place;
}

void* Replay::PlaceResult(size_t bytes) { return Take(outbox_, bytes); }

const void* Replay::HostSide(const void* result) const {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(result) - reinterpret_cast<uintptr_t>(outbox_.device);
  return offset < outbox_.size ? outbox_.host + offset : nullptr;
}

void Replay::Flush() {
  constexpr size_t kMostKnown = 64;
  if (const size_t sent = std::exchange(inbox_.sent, inbox_.used); sent < inbox_.used) {
    Check(cudaMemcpyAsync(inbox_.device + sent, inbox_.host + sent, inbox_.used - sent,
                          cudaMemcpyHostToDevice, stream_),
          "copying tables");
  }
  if (recording_.empty()) return;
  if (const auto known = graphs_.find(recording_.bytes()); known != graphs_.end()) {
    if (known->second == nullptr) known->second = recording_.MakeGraph(stream_);
    Check(cudaGraphLaunch(known->second.get(), stream_), "starting a graph");
  } else {
    if (graphs_.size() >= kMostKnown) std::erase_if(graphs_, [](const auto& entry) { return !entry.second; });
    if (graphs_.size() >= kMostKnown) graphs_.clear();
    graphs_[recording_.bytes()];
    recording_.Start(stream_);
  }
  recording_.Clear();
}

void Replay::FetchResults() {
  if (outbox_.used == 0) return;
  Check(cudaMemcpyAsync(outbox_.host, outbox_.device, outbox_.used, cudaMemcpyDeviceToHost, stream_),
        "copying results");
}

void Replay::EmptyBoxes() {
  if (lent_.empty() || lent_.begin()->first >= ring_) inbox_.used = inbox_.sent = outbox_.used = 0;
}

}  // namespace jebena::gpu
