// The one stream on which a GPU's work is ordered, with its memory and its transfers. Only Wait blocks.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "cuda/replay.h"
#include "cuda/status.h"
#include "matrix/matrix.h"

namespace jebena::gpu {

// The seam's views carry device addresses in host types. These two are where the types change.
template <class T>
DeviceView<T> OnDevice(View<T> view) {
  return DeviceView<T>::AtAddress(view.data(), view.rows(), view.cols(), view.stride());
}
template <class T>
DeviceArray<T> OnDevice(std::span<T> values) {
  return DeviceArray<T>::AtAddress(values.data(), std::ssize(values));
}

template <class Kernel>
struct KernelCall {
  static_assert(sizeof(Kernel) <= 4096);

  void Start(cudaStream_t stream) const {
    void* argument = const_cast<Kernel*>(&kernel);
    Check(cudaLaunchKernel(EntryOf<Kernel>(), grid, block, &argument, 0, stream), "starting a kernel");
  }
  void Touch(Footprint& touch) const { touch(kernel); }

  Kernel kernel;
  dim3 grid, block;
};

// A result is to be fetched. It may then lie with the others, and cross the bus with them.
enum class Purpose { kScratch, kResult };

template <class T>
class Buffer;

class Queue {
 public:
  // With this much in pinned memory, the next transfer waits until it can be reused.
  static constexpr size_t kMostStaged = 256 << 20;

  // On the calling thread's GPU.
  Queue();
  Queue(const Queue&) = delete;
  ~Queue();

  cudaStream_t stream() const { return stream_; }

  // Both are ordered with the work, so memory may be freed while work on it is still to come.
  void* Allocate(size_t bytes);
  void Free(void* address) noexcept;
  // As those two, for matrices. After KeepMemory, one that is given back waits for the next of its size.
  void* Take(size_t bytes);
  void GiveBack(void* address) noexcept;
  void KeepMemory() { keeps_ = true; }
  // For the length of an operation; Free takes it back.
  void* Borrow(size_t bytes, Purpose purpose);
  void Zero(void* address, size_t bytes);

  // Transfers pass through pinned memory, so the host's side is free at once, or untouched until Wait.
  void Upload(ConstMatrixView host, MatrixView target);
  void Download(ConstMatrixView source, MatrixView host);
  template <class T>
  Buffer<T> Send(const T* host, size_t count);
  template <class Range>
  auto Send(const Range& host) {
    return Send(host.data(), host.size());
  }
  // Wait will call use(std::span<const T>).
  template <class T, class Use>
  void Fetch(DeviceArray<T> values, Use use) {
    const auto* host = static_cast<const T*>(StartFetch(values.address(), values.size() * sizeof(T)));
    due_.emplace_back([=] { use(std::span(host, values.size())); });
  }

  bool has_results_due() const { return !due_.empty(); }
  void Wait();

  // See Device.
  void AllowReplay(bool allowed);
  void Record(bool recurs, FunctionRef<void()> work);
  // For what must outlast the work that is being recorded.
  void Unrecorded(FunctionRef<void()> work);
  bool is_recording() const { return recording_; }

  // See Recording::Add.
  template <class Call>
  void Submit(const Call& call) {
    recording_ ? replay_->Add(call) : call.Start(stream_);
  }
  template <class Kernel>
  void Launch(dim3 grid, dim3 block, const Kernel& kernel) {
    Submit(KernelCall<Kernel>{kernel, grid, block});
  }

 private:
  struct Chunk {
    char* memory;
    size_t size, used;
  };

  void FreeKept() noexcept;
  // Before any call that cannot be recorded.
  void Flush();
  // Pinned memory until the next Wait. Its transfer must be queued before any more is taken.
  void* Stage(size_t bytes);
  void* StartSend(const void* host, size_t bytes);
  const void* StartFetch(const void* source, size_t bytes);
  void CopyRows(ConstMatrixView source, MatrixView target, cudaMemcpyKind kind);

  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;  // Null where the driver has no pools.
  std::vector<Chunk> chunks_;
  size_t staged_ = 0;
  std::vector<std::function<void()>> due_;
  std::unique_ptr<Replay> replay_;
  bool recording_ = false;
  bool keeps_ = false;
  std::map<void*, size_t> taken_;
  std::set<std::pair<size_t, void*>> kept_;
  std::vector<void*> freed_;  // While recorded calls may still use them.
};

// Device memory for the length of an operation, with no values at first.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Queue& queue, size_t count, Purpose purpose = Purpose::kScratch)
      : Buffer(queue.Borrow(count * sizeof(T), purpose), queue, count) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(queue_, other.queue_);
    std::swap(address_, other.address_);
    std::swap(count_, other.count_);
    return *this;
  }
  ~Buffer() {
    if (address_ != nullptr) queue_->Free(address_);
  }

  DeviceArray<T> operator*() const { return DeviceArray<T>::AtAddress(address_, count_); }

 private:
  friend Queue;
  Buffer(void* address, Queue& queue, size_t count)
      : queue_(&queue), address_(static_cast<T*>(address)), count_(count) {}

  Queue* queue_ = nullptr;
  T* address_ = nullptr;
  size_t count_ = 0;
};

template <class T>
Buffer<T> Queue::Send(const T* host, size_t count) {
  return {StartSend(host, count * sizeof(T)), *this, count};
}

// The same as a matrix. With an alignment, rows start at multiples of so many elements.
template <class T>
class MatrixBuffer {
 public:
  MatrixBuffer() = default;
  MatrixBuffer(Queue& queue, int rows, int cols, int alignment = 1, Purpose purpose = Purpose::kScratch)
      : buffer_(queue, static_cast<size_t>(rows) * Pieces(cols, alignment) * alignment, purpose),
        view_((*buffer_).address(), rows, cols, Pieces(cols, alignment) * alignment) {}

  DeviceView<T> operator*() const { return OnDevice(view_); }
  DeviceArray<T> values() const { return *buffer_; }
  View<T> view() const { return view_; }

 private:
  Buffer<T> buffer_;
  View<T> view_;
};

}  // namespace jebena::gpu
