// The emulator's side of cuda/kernels/dialect.h, for files that hold kernels.
#pragma once

#include <boost/core/demangle.hpp>
#include <cstring>
#include <typeinfo>

#include "cuda/emulator/internals.h"
#include "cuda/kernels/fragments.h"

namespace jebena::gpu {

template <class Kernel>
const void* EntryOf() {
  static const emulator::Entry kEntry = {boost::core::demangle(typeid(Kernel).name()), sizeof(Kernel),
                                         kMostThreads<Kernel>,
                                         [](const void* kernel) { (*static_cast<const Kernel*>(kernel))(); }};
  return &kEntry;
}

template <class T>
T ShuffleXor(T value, int lanes) {
  std::memcpy(&value, &emulator::Exchange(&value, sizeof(T))[emulator::LaneNumber() ^ lanes], sizeof(T));
  return value;
}

template <class T, int kTag>
T& Shared() {
  static T memory;
  static int64_t last_block = -1;
  emulator::ClaimShared(&memory, sizeof(T), last_block);
  return memory;
}

template <class T>
T& Dereference(T* address, bool within_bounds) {
  const auto number = reinterpret_cast<uintptr_t>(address);
  if (!within_bounds) emulator::Fault("a kernel went outside its array or matrix");
  if (number - emulator::first_address >= emulator::kAddressSpace)
    emulator::Fault("a kernel was given a host address");
  if (number % alignof(T) != 0) emulator::Fault("a kernel used a misaligned address");
  return *reinterpret_cast<T*>(number + emulator::kAddressSpace);  // NOLINT(performance-no-int-to-ptr)
}

template <Side kSide, bool kTurned>
Factor LoadFactor(const Half* corner, int stride) {
  if ((reinterpret_cast<uintptr_t>(corner) | stride * sizeof(Half)) % alignof(Octet) != 0)
    emulator::Fault("a kernel used a misaligned address");
  const auto at = [&](int r, int c) -> uint32_t {
    return kTurned ? corner[c * stride + r] : corner[r * stride + c];
  };
  Factor factor{};
  for (int q = 0; q < 4; ++q)
    factor.quarters[q] = {at(RowInSquare(q), ColInSquare(q)) | at(RowInSquare(q), ColInSquare(q) + 1) << 16};
  return factor;
}

}  // namespace jebena::gpu
