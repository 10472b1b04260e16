// Runs work that has come before as one CUDA graph. It is recorded every time, and a graph serves only a
// recording with the very same bytes, so it can never be out of date.
//
// For that the work needs the same addresses each time, and gets them from memory that is set aside: a ring
// for what its operations borrow, and a box in each direction, which crosses the bus in one piece.
#pragma once

#include <map>
#include <unordered_map>

#include "cuda/recording.h"

namespace jebena::gpu {

class Replay {
 public:
  static constexpr size_t kInboxBytes = 4 << 20, kOutboxBytes = 16 << 20, kRingBytes = 236 << 20;
  static constexpr size_t kBytes = kInboxBytes + kOutboxBytes + kRingBytes;

  // `memory` is kBytes on the device, and stays the caller's.
  Replay(cudaStream_t stream, void* memory);
  Replay(const Replay&) = delete;
  ~Replay();

  void* memory() const { return inbox_.device; }
  Recording& recording() { return recording_; }

  // Each gives null if there is no room.
  void* Borrow(size_t bytes);
  void* Send(const void* host, size_t bytes);
  void* PlaceResult(size_t bytes);
  // False if it is not from those three.
  bool Return(void* address) { return lent_.erase(static_cast<char*>(address)) > 0; }
  bool has_lent() const { return !lent_.empty(); }
  // Where a result will be on the host; null if it is not in the box.
  const void* HostSide(const void* result) const;

  void Begin() { ring_next_ = ring_; }
  // Queues what has been recorded.
  void Flush();
  // On the two sides of a wait for the stream, and for the reading of its results.
  void FetchResults();
  void EmptyBoxes();

 private:
  struct Box {
    char* device;
    size_t size;
    char* host = nullptr;
    size_t used = 0, sent = 0;
  };

  char* Take(Box& box, size_t bytes);

  cudaStream_t stream_;
  Box inbox_, outbox_;
  char *ring_, *ring_next_;
  std::map<char*, size_t> lent_;
  Recording recording_;
  std::unordered_map<std::string, GraphHandle> graphs_;  // Null for what has come only once.
};

}  // namespace jebena::gpu
