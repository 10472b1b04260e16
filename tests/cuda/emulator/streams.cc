// The calls of the CUDA runtime that queue work, or wait for it. A stream runs only as far as something waits
// for it.
#include <cstddef>
#include <cstring>
#include <map>

#include "cuda/emulator/internals.h"

namespace jebena::emulator {
namespace {

std::map<const char*, size_t> pinned;

// CUDA copies other host memory too, but may make the host wait for that.
char* PinnedAt(const void* address, size_t count) {
  const auto* start = static_cast<const char*>(address);
  auto found = pinned.upper_bound(start);
  if (found == pinned.begin() || (--found, start + count > found->first + found->second))
    Fault("a copy used host memory that is not pinned");
  return const_cast<char*>(start);
}

char* SideOfCopy(const void* address, size_t count, bool on_host) {
  return on_host ? PinnedAt(address, count) : BytesAt(address, count, "a copy went outside device memory");
}

void NoteWait() {
  RefuseInCapture("the host waited during a capture");
  ++TheRecord().waits;
}

cudaError_t TakeMemory(void** address, size_t bytes) {
  RefuseInCapture("memory was allocated during a capture");
  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  if (bytes > free) return cudaErrorMemoryAllocation;
  ++TheRecord().allocations;
  used_bytes += static_cast<int64_t>(bytes);
  TheRecord().peak_bytes = std::max(TheRecord().peak_bytes, used_bytes);
  *address = Reserve(bytes);
  return cudaSuccess;
}

}  // namespace

void Defer(cudaStream_t stream, std::function<void()> work) {
  if (stream == nullptr) Fault("work was put on the default stream, which the others do not wait for");
  if (stream->capture != nullptr) return Capture(stream->capture, std::move(work));
  ++TheRecord().calls;
  stream->work.push_back(std::move(work));
}

}  // namespace jebena::emulator

using namespace jebena::emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  stream->RunUntil(stream->End());
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  NoteWait();
  stream->RunUntil(stream->End());
  return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  *pool = reinterpret_cast<cudaMemPool_t>(&used_bytes);
  return TheMachine().pools ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  const cudaError_t status = TheMachine().pools ? TakeMemory(address, bytes) : cudaErrorNotSupported;
  if (status == cudaSuccess) Defer(stream, [taken = *address] { Map(taken); });
  return status;
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  RefuseInCapture("memory was freed during a capture");
  used_bytes -= static_cast<int64_t>(ReservedBytes(address));
  Defer(stream, [address] { Release(address); });
  return cudaSuccess;
}

// These four may wait for the GPU, so they count as waits; but they need not, so they run nothing.
cudaError_t cudaMalloc(void** address, size_t bytes) {
  NoteWait();
  const cudaError_t status = TakeMemory(address, bytes);
  if (status == cudaSuccess) Map(*address);
  return status;
}

cudaError_t cudaFree(void* address) {
  NoteWait();
  used_bytes -= static_cast<int64_t>(ReservedBytes(address));
  Release(address);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** address, size_t bytes) {
  NoteWait();
  *address = std::memset(new char[bytes], -1, bytes);
  pinned[static_cast<char*>(*address)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* address) {
  NoteWait();
  if (pinned.erase(static_cast<char*>(address)) == 0) return cudaErrorInvalidValue;
  delete[] static_cast<char*>(address);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  Defer(stream, [=] {
    char* target = BytesAt(address, bytes, "a memset went outside device memory");
    if (!TheMachine().skips_work) std::memset(target, value, bytes);
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  if (width > target_pitch || width > source_pitch) return cudaErrorInvalidPitchValue;
  if (width == 0 || height == 0) return cudaSuccess;
  TheRecord().bytes_copied += static_cast<int64_t>(width * height);
  Defer(stream, [=] {
    const bool to_host = kind == cudaMemcpyDeviceToHost;
    char* to = SideOfCopy(target, (height - 1) * target_pitch + width, to_host);
    const char* from =
        SideOfCopy(source, (height - 1) * source_pitch + width, kind == cudaMemcpyHostToDevice);
    for (size_t row = 0; row < height; ++row, to += target_pitch, from += source_pitch) {
      if (!TheMachine().skips_work) {
        std::memcpy(to, from, width);
      } else if (to_host) {
        std::memset(to, 0x3f, width);  // Above 0 and below 1, as a float and as a double.
      }
    }
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(target, bytes, source, bytes, bytes, 1, kind, stream);
}

// The limits are those of every compute capability from 7.5 on.
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const Entry& entry = *static_cast<const Entry*>(function);
  const uint64_t threads = uint64_t{block.x} * block.y * block.z, blocks = uint64_t{grid.x} * grid.y * grid.z;
  if (threads == 0 || threads > 1024 || block.z > 64 || blocks == 0 || grid.x > INT32_MAX || grid.y > 65535 ||
      grid.z > 65535 || shared_bytes > 48 << 10) {
    return cudaErrorInvalidConfiguration;
  }
  if (threads > entry.most_threads) return cudaErrorLaunchOutOfResources;
  NoteLaunch(stream, {entry.name, static_cast<int64_t>(threads * blocks)});
  if (TheMachine().skips_work) {
    Defer(stream, [] {});
    return cudaSuccess;
  }
  std::vector<std::max_align_t> kernel(entry.size / sizeof(std::max_align_t) + 1);
  std::memcpy(kernel.data(), arguments[0], entry.size);
  Defer(stream,
        [&entry, kernel = std::move(kernel), grid, block] { RunGrid(entry, kernel.data(), grid, block); });
  return cudaSuccess;
}
