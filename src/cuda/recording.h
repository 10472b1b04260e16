// Calls that are kept to be made later: one after the other, or as a CUDA graph in which each waits only for
// those whose memory it shares.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "cuda/kernels/dialect.h"

namespace jebena::gpu {

// The memory of one call. A kernel tells it by a member Touch(touch), which calls touch(its views, arrays and
// parts...); those of const elements are only read. One that does not tell is taken to write everything.
class Footprint {
 public:
  template <class... Parts>
  void operator()(const Parts&... parts) {
    (Add(parts), ...);
  }

  bool ConflictsWith(const Footprint& other) const;

 private:
  struct Extent {
    uintptr_t begin, end;
    bool written;
  };

  template <class T>
  void Add(const DeviceArray<T>& array) {
    const auto begin = reinterpret_cast<uintptr_t>(array.address());
    if (!array.empty()) extents_.push_back({begin, begin + array.size() * sizeof(T), !std::is_const_v<T>});
  }
  template <class T>
  void Add(const DeviceView<T>& view) {
    if (view.empty()) return;
    Add(DeviceArray<T>::AtAddress(view.address(), int64_t{view.rows() - 1} * view.stride() + view.cols()));
  }
  template <class Part>
  void Add(const Part& part) {
    if constexpr (requires { part.Touch(*this); }) {
      part.Touch(*this);
    } else {
      extents_.push_back({0, UINTPTR_MAX, true});
    }
  }

  std::vector<Extent> extents_;
};

using GraphHandle = std::shared_ptr<CUgraphExec_st>;

class Recording {
 public:
  // A call is plain data, with Start(stream).
  template <class Call>
  void Add(Call call) {
    static_assert(std::is_trivially_copyable_v<Call>);
    static constexpr Kind kKind = {
        [](const char* bytes, cudaStream_t stream) { Load<Call>(bytes).Start(stream); },
        [](const char* bytes, Footprint& footprint) { footprint(Load<Call>(bytes)); }};
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&call);
#endif
    const auto kind = reinterpret_cast<uintptr_t>(&kKind);
    bytes_.append(reinterpret_cast<const char*>(&kind), sizeof(kind));
    calls_.push_back({&kKind, bytes_.size()});
    bytes_.append(reinterpret_cast<const char*>(&call), sizeof(call));
  }

  bool empty() const { return calls_.empty(); }
  size_t size() const { return calls_.size(); }
  void Clear();
  // Recordings with the same bytes do the same.
  const std::string& bytes() const { return bytes_; }

  // Those that it has not started yet.
  void Start(cudaStream_t stream);
  // Starts nothing.
  GraphHandle MakeGraph(cudaStream_t stream) const;

 private:
  struct Kind {
    void (*start)(const char* bytes, cudaStream_t stream);
    void (*touch)(const char* bytes, Footprint& footprint);
  };
  struct Entry {
    const Kind* kind;
    size_t place;
  };

  template <class Call>
  static Call Load(const char* bytes) {
    std::array<char, sizeof(Call)> copy;
    std::memcpy(copy.data(), bytes, sizeof(Call));
    return std::bit_cast<Call>(copy);
  }

  // For each call, the earlier ones that it must wait for, but for those that another of them waits for.
  std::vector<std::vector<int>> Predecessors() const;

  std::string bytes_;
  std::vector<Entry> calls_;
  size_t started_ = 0;
};

}  // namespace jebena::gpu
