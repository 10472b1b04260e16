// Runs work that has come before as one CUDA graph. It is recorded every time, and a graph serves only a
// recording with the very same bytes, so it can never be out of date.
//
// For that the work needs the same addresses each time, and gets them from memory that is set aside: a ring
// for what its operations borrow, and a box in each direction, which crosses the bus in one piece. Each piece
// of work finds the ring and the device's side of the inbox empty. Results stay until the next wait, so those
// of work that does not come again lie apart, below the others.
#pragma once

#include <map>

#include "cuda/recording.h"

namespace jebena::gpu {

class Replay {
 public:
  static constexpr size_t kInboxBytes = 16 << 20, kOutboxBytes = 20 << 20, kRingBytes = 220 << 20;
  static constexpr size_t kBytes = kInboxBytes + kOutboxBytes + kRingBytes;

  // `memory` is kBytes on the device, and stays the caller's.
  Replay(cudaStream_t stream, void* memory);
  Replay(const Replay&) = delete;
  ~Replay();

  void* memory() const { return inbox_; }
  Recording& recording() { return recording_; }

  // Each gives null if there is no room.
  void* Borrow(size_t bytes);
  void* Send(const void* host, size_t bytes);
  void* PlaceResult(size_t bytes);
  // False if it is not from those three.
  bool Return(void* address) {
    return std::erase_if(lent_, [&](const auto& loan) { return loan.first == address; }) > 0;
  }
  bool has_lent() const { return !lent_.empty(); }
  // Where a result will be on the host; null if it is not in the box.
  const void* HostSide(const void* result) const;

  void Begin(bool recurs);
  // See Recording::Add.
  template <class Call>
  void Add(const Call& call) {
    recording_.Add(call);
    StartIfNew();
  }
  // Queues what has been recorded.
  void Flush();
  // On the two sides of a wait for the stream, and for the reading of its results.
  void FetchResults();
  void EmptyBoxes();

 private:
  static constexpr size_t kLooseOutboxBytes = 4 << 20, kPinnedInboxBytes = 2 * kInboxBytes;

  char* Lend(char* place, size_t bytes);
  void SendTables();
  void StartIfNew();

  cudaStream_t stream_;
  char *inbox_, *outbox_, *ring_, *ring_next_;
  char *host_inbox_ = nullptr, *host_outbox_ = nullptr;
  size_t inbox_used_ = 0, unsent_ = 0, host_inbox_used_ = 0;
  size_t results_begin_ = kLooseOutboxBytes, results_end_ = kLooseOutboxBytes;
  bool recurs_ = false;
  std::vector<std::pair<char*, size_t>> lent_;  // By address.
  Recording recording_;
  std::map<std::string, GraphHandle> graphs_;  // Null for what has come only once.
};

}  // namespace jebena::gpu
