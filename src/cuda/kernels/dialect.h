// What kernels are written in. A kernel is a struct: its members are the arguments, and operator() is the
// code of one thread. nvcc compiles that for the GPU, and the host's compiler for the emulator of the tests.
#pragma once

#include <vector_types.h>

#include <cmath>
#include <concepts>
#include <cstdint>

#ifdef __CUDACC__
#define JEBENA_KERNEL __device__ __forceinline__
#define JEBENA_UNROLL _Pragma("unroll")
#define JEBENA_PRAGMA(text) _Pragma(#text)
#define JEBENA_UNROLL_BY(count) JEBENA_PRAGMA(unroll(count))
#else
#define JEBENA_KERNEL inline
#define JEBENA_UNROLL
#define JEBENA_UNROLL_BY(count)
#endif

namespace jebena::gpu {

constexpr int kWarp = 32, kBlockThreads = 256;
// The usual block is a tile: a warp across neighbouring columns, and this many warps down.
constexpr int kTileRows = kBlockThreads / kWarp;

template <class Kernel>
inline constexpr int kMostThreads = kBlockThreads;
// What cudaLaunchKernel takes. list.inc names the kernels that have one.
template <class Kernel>
const void* EntryOf();

#ifdef __CUDACC__
JEBENA_KERNEL void SyncBlock() { __syncthreads(); }
template <class T>
JEBENA_KERNEL T ShuffleXor(T value, int lanes) {
  return __shfl_xor_sync(0xffffffff, value, lanes);
}
template <class T, int kTag>
JEBENA_KERNEL T& Shared() {
  __shared__ T memory;
  return memory;
}
template <class T>
JEBENA_KERNEL T& Dereference(T* address, bool /*within_bounds*/) {
  return *address;
}
#else
// Only the emulator defines these, so host code that reads device memory does not link.
extern uint3 threadIdx, blockIdx, blockDim, gridDim;
// All threads of the block must come to it.
void SyncBlock();
// The value of the lane whose number differs in these bits. All 32 lanes must come to it.
template <class T>
T ShuffleXor(T value, int lanes);
// One for each block and tag, not initialised.
template <class T, int kTag>
T& Shared();
template <class T>
T& Dereference(T* address, bool within_bounds);
#endif

// These two are the only pointers that kernels take, and no host pointer converts to them.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  static constexpr DeviceArray AtAddress(T* address, int64_t size) { return {address, size}; }
  template <std::same_as<std::remove_const_t<T>> U>
  constexpr DeviceArray(const DeviceArray<U>& other)  // NOLINT
      : DeviceArray(other.address(), other.size()) {}

  constexpr T* address() const { return address_; }
  constexpr int64_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr DeviceArray Part(int64_t first, int64_t count) const { return {address_ + first, count}; }
  JEBENA_KERNEL T& operator[](int64_t i) const { return Dereference(address_ + i, i >= 0 && i < size_); }

 private:
  constexpr DeviceArray(T* address, int64_t size) : address_(address), size_(size) {}

  T* address_ = nullptr;
  int64_t size_ = 0;
};

template <class T>
class DeviceView {
 public:
  DeviceView() = default;
  static constexpr DeviceView AtAddress(T* address, int rows, int cols, int stride) {
    return {address, rows, cols, stride};
  }
  template <std::same_as<std::remove_const_t<T>> U>
  constexpr DeviceView(const DeviceView<U>& other)  // NOLINT
      : DeviceView(other.address(), other.rows(), other.cols(), other.stride()) {}

  constexpr T* address() const { return address_; }
  constexpr int rows() const { return rows_; }
  constexpr int cols() const { return cols_; }
  constexpr int stride() const { return stride_; }
  constexpr bool empty() const { return rows_ == 0 || cols_ == 0; }
  constexpr DeviceView Rows(int first, int count) const {
    return {address_ + int64_t{first} * stride_, count, cols_, stride_};
  }
  JEBENA_KERNEL T& operator()(int r, int c) const {
    return Dereference(address_ + int64_t{r} * stride_ + c, r >= 0 && r < rows_ && c >= 0 && c < cols_);
  }
  // That element and those after it, as one of a larger type. They must be aligned for it.
  template <class Run>
  JEBENA_KERNEL auto& As(int r, int c) const {
    using Target = std::conditional_t<std::is_const_v<T>, const Run, Run>;
    return Dereference(reinterpret_cast<Target*>(address_ + int64_t{r} * stride_ + c),
                       r >= 0 && r < rows_ && c >= 0 && c + sizeof(Run) / sizeof(T) <= cols_);
  }

 private:
  constexpr DeviceView(T* address, int rows, int cols, int stride)
      : address_(address), rows_(rows), cols_(cols), stride_(stride) {}

  T* address_ = nullptr;
  int rows_ = 0, cols_ = 0, stride_ = 0;
};

using Half = uint16_t;  // A number in bf16.
using In = DeviceView<const float>;
using Out = DeviceView<float>;
template <class T>
using Table = DeviceArray<const T>;

// A value that is given with the launch, or else lies in memory.
template <class T>
struct Argument {
  JEBENA_KERNEL T operator*() const { return sent.empty() ? given : sent[0]; }
  void Touch(auto& touch) const { touch(sent); }

  T given;
  Table<T> sent;
};

// Those of key k are items[first[k]] to items[first[k + 1] - 1].
template <class T>
struct Lists {
  Table<int> first;
  Table<T> items;
};

// In place of an array of structs among a kernel's arguments. A Recording clears their padding, and after
// such an array GCC 12.2 clears the wrong bytes.
template <class T, int kSize>
struct Several {
  constexpr const T& operator[](int i) const { return i < kSize / 2 ? low[i] : high[i - kSize / 2]; }
  constexpr T& operator[](int i) { return i < kSize / 2 ? low[i] : high[i - kSize / 2]; }

  Several<T, kSize / 2> low;
  Several<T, kSize - kSize / 2> high;
};
template <class T>
struct Several<T, 1> {
  constexpr const T& operator[](int) const { return only; }
  constexpr T& operator[](int) { return only; }

  T only;
};

constexpr int kNone = -1;  // In a table of rows or states.

constexpr int Pieces(int total, int largest) { return total / largest + (total % largest != 0); }

}  // namespace jebena::gpu
