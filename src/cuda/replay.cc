#include "cuda/replay.h"

#include <algorithm>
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
      inbox_(static_cast<char*>(memory)),
      outbox_(inbox_ + kInboxBytes),
      ring_(outbox_ + kOutboxBytes),
      ring_next_(ring_) {
  void* pinned = nullptr;
  Check(cudaMallocHost(&pinned, kPinnedInboxBytes + kOutboxBytes), "pinning host memory");
  host_inbox_ = static_cast<char*>(pinned);
  host_outbox_ = host_inbox_ + kPinnedInboxBytes;
  // The gaps between results are fetched with them.
  Check(cudaMemsetAsync(outbox_, 0, kOutboxBytes, stream_), "clearing memory");
}

Replay::~Replay() { cudaFreeHost(host_inbox_); }

// The stream puts what comes now after all that read the inbox before.
void Replay::Begin(bool recurs) {
  recurs_ = recurs;
  ring_next_ = ring_;
  inbox_used_ = unsent_ = 0;
}

char* Replay::Lend(char* place, size_t bytes) {
  lent_.emplace(std::ranges::lower_bound(lent_, std::pair(place, bytes)), place, bytes);
  return place;
}

// Going round puts off the reuse of memory, which would make one call wait for another.
void* Replay::Borrow(size_t bytes) {
  bytes = Aligned(bytes);
  for (char* place : {ring_next_, ring_}) {
    for (const auto& [start, size] : lent_) {
      if (start < place + bytes && place < start + size) place = start + size;
    }
    if (place + bytes > ring_ + kRingBytes) continue;
    ring_next_ = place + bytes;
    return Lend(place, bytes);
  }
  return nullptr;
}

void* Replay::Send(const void* host, size_t bytes) {
  const size_t room = Aligned(bytes);
  if (inbox_used_ + room > kInboxBytes || host_inbox_used_ + room > kPinnedInboxBytes) return nullptr;
  std::memcpy(host_inbox_ + std::exchange(host_inbox_used_, host_inbox_used_ + room), host, bytes);
  unsent_ += room;
  return Lend(inbox_ + std::exchange(inbox_used_, inbox_used_ + room), room);
}

void* Replay::PlaceResult(size_t bytes) {
  bytes = Aligned(bytes);
  if (bytes > (recurs_ ? kOutboxBytes - results_end_ : results_begin_)) return nullptr;
  return Lend(
      outbox_ + (recurs_ ? std::exchange(results_end_, results_end_ + bytes) : results_begin_ -= bytes),
      bytes);
}

const void* Replay::HostSide(const void* result) const {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(result) - reinterpret_cast<uintptr_t>(outbox_);
  return offset < kOutboxBytes ? host_outbox_ + offset : nullptr;
}

void Replay::SendTables() {
  const size_t bytes = std::exchange(unsent_, 0);
  if (bytes == 0) return;
  Check(cudaMemcpyAsync(inbox_ + inbox_used_ - bytes, host_inbox_ + host_inbox_used_ - bytes, bytes,
                        cudaMemcpyHostToDevice, stream_),
        "copying tables");
}

// What begins as no earlier work did can have no graph, so the GPU need not wait for the rest. Asking only
// when the recording has doubled keeps the comparisons and the transfers few.
void Replay::StartIfNew() {
  constexpr size_t kFewestCalls = 8;
  if (recording_.size() < kFewestCalls || !std::has_single_bit(recording_.size())) return;
  const auto next = graphs_.lower_bound(recording_.bytes());
  if (!recurs_ || (next != graphs_.end() && next->first.starts_with(recording_.bytes()))) return;
  SendTables();
  recording_.Start(stream_);
}

void Replay::Flush() {
  constexpr size_t kMostKnown = 128;
  SendTables();
  if (recording_.empty()) return;
  if (!recurs_) {
    recording_.Start(stream_);
  } else if (const auto known = graphs_.find(recording_.bytes()); known != graphs_.end()) {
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
  if (results_begin_ == results_end_) return;
  Check(cudaMemcpyAsync(host_outbox_ + results_begin_, outbox_ + results_begin_,
                        results_end_ - results_begin_, cudaMemcpyDeviceToHost, stream_),
        "copying results");
}

void Replay::EmptyBoxes() {
  host_inbox_used_ = 0;
  if (std::ranges::none_of(lent_, [&](const auto& loan) { return HostSide(loan.first) != nullptr; }))
    results_begin_ = results_end_ = kLooseOutboxBytes;
}

}  // namespace jebena::gpu
