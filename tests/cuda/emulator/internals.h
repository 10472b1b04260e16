// What the parts of the emulator share.
#pragma once

#include <array>

#include <cuda_runtime_api.h>

#include <deque>
#include <functional>

#include "cuda/emulator/emulator.h"

struct CUstream_st {
  int64_t End() const { return done + std::ssize(work); }
  void RunUntil(int64_t place) {
    for (; done < place; ++done, work.pop_front()) work.front()();
  }

  std::deque<std::function<void()>> work;
  int64_t done = 0;
  cudaGraph_t capture = nullptr;
};

namespace jebena::emulator {

[[noreturn]] void Fault(const char* what);

// Nothing is ever mapped at a device address. The bytes are this much further on, where only the emulator
// looks.
constexpr uintptr_t kAddressSpace = uintptr_t{1} << 37;
extern uintptr_t first_address;
extern int64_t used_bytes;

// An address is given out at once, and has memory from when the stream comes to it.
void* Reserve(size_t bytes);
size_t ReservedBytes(const void* address);
void Map(void* address);
void Release(void* address);
// The bytes, which must lie within one allocation.
char* BytesAt(const void* address, size_t count, const char* fault);

// The work runs when the host waits for the stream.
void Defer(cudaStream_t stream, std::function<void()> work);
void Capture(cudaGraph_t graph, std::function<void()> work);
void NoteLaunch(cudaStream_t stream, const Launch& launch);

// CUDA forbids waits and plain allocations during a capture. Its pool's allocations would belong to the
// graph.
inline int open_captures = 0;
inline void RefuseInCapture(const char* fault) {
  if (open_captures > 0) Fault(fault);
}

struct Entry {
  std::string name;
  size_t size;
  int most_threads;
  void (*run)(const void* kernel);
};
void RunGrid(const Entry& entry, const void* kernel, dim3 grid, dim3 block);
// What each lane of the warp gave, until the caller's next exchange.
using LaneBytes = std::array<char, 32>;
const LaneBytes* Exchange(const void* value, size_t bytes);
int LaneNumber();
// Fills it with NaN if this block has not yet used it; `last_block` is the caller's to keep.
void ClaimShared(void* memory, size_t bytes, int64_t& last_block);

}  // namespace jebena::emulator
