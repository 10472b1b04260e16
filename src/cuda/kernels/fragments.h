// The tensor cores, in bf16. A warp holds a square of 16 by 16 numbers, with eight in each lane: two
// neighbours from each quarter, in the order top left, bottom left, top right, bottom right.
#pragma once

#include "cuda/kernels/dialect.h"

namespace jebena::gpu {

// Code for earlier GPUs has these kernels too, but they must not be launched.
constexpr int kLeastTensorArchitecture = 80;
constexpr int kSquare = 16;
// Between the rows of a tile in shared memory. It puts eight rows in different banks.
constexpr int kRowGap = 8;

// Two, and eight, neighbouring halves.
struct [[gnu::may_alias]] Pair {
  uint32_t bits;
};
struct alignas(16) [[gnu::may_alias]] Octet {
  uint32_t bits[4];
};
struct alignas(8) [[gnu::may_alias]] TwoFloats {
  float low, high;
};

// Where a lane's pair of a quarter lies in the square.
JEBENA_KERNEL int RowInSquare(int quarter) { return static_cast<int>(threadIdx.x) / 4 + quarter % 2 * 8; }
JEBENA_KERNEL int ColInSquare(int quarter) { return static_cast<int>(threadIdx.x) % 4 * 2 + quarter / 2 * 8; }

struct Factor {
  Pair quarters[4];
};
struct Square {
  float quarters[4][2];
};

// The instruction wants the quarters of each side in other registers.
enum Side { kLeft, kRight };

#ifdef __CUDACC__
#if __CUDA_ARCH__ >= 800
#define JEBENA_TENSOR_ASM(...) asm volatile(__VA_ARGS__)
#else
#define JEBENA_TENSOR_ASM(...) __trap()
#endif

JEBENA_KERNEL Pair RoundPair(float low, float high) {
  Pair pair{};
  JEBENA_TENSOR_ASM("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair.bits) : "f"(high), "f"(low));
  return pair;
}

template <Side kSide, bool kTurned>
JEBENA_KERNEL Factor LoadFactor(const Half* corner, int stride) {
  const int part = threadIdx.x / 8, bottom = kSide == kLeft ? part % 2 : part / 2,
            right = kSide == kLeft ? part / 2 : part % 2;
  const Half* row =
      corner + ((kTurned ? right : bottom) * 8 + threadIdx.x % 8) * stride + (kTurned ? bottom : right) * 8;
  [[maybe_unused]] const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
  Pair p[4] = {};
  if (kTurned) {
    JEBENA_TENSOR_ASM("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                      : "=r"(p[0].bits), "=r"(p[1].bits), "=r"(p[2].bits), "=r"(p[3].bits)
                      : "r"(address)
                      : "memory");
  } else {
    JEBENA_TENSOR_ASM("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                      : "=r"(p[0].bits), "=r"(p[1].bits), "=r"(p[2].bits), "=r"(p[3].bits)
                      : "r"(address)
                      : "memory");
  }
  return kSide == kLeft ? Factor{{p[0], p[1], p[2], p[3]}} : Factor{{p[0], p[2], p[1], p[3]}};
}

JEBENA_KERNEL void AddProduct(const Factor& a, const Factor& b, Square& sums) {
  JEBENA_UNROLL
  for (int half = 0; half < 2; ++half) {
    [[maybe_unused]] float *top = sums.quarters[2 * half], *bottom = sums.quarters[2 * half + 1];
    JEBENA_TENSOR_ASM(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(top[0]), "+f"(top[1]), "+f"(bottom[0]), "+f"(bottom[1])
        : "r"(a.quarters[0].bits), "r"(a.quarters[1].bits), "r"(a.quarters[2].bits), "r"(a.quarters[3].bits),
          "r"(b.quarters[half].bits), "r"(b.quarters[half + 2].bits));
  }
}

JEBENA_KERNEL void StartCopy(const Octet& source, Half* shared) {
  JEBENA_TENSOR_ASM("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                        static_cast<uint32_t>(__cvta_generic_to_shared(shared))),
                    "l"(&source)
                    : "memory");
}
JEBENA_KERNEL void AwaitCopies() { JEBENA_TENSOR_ASM("cp.async.wait_all;" ::: "memory"); }

JEBENA_KERNEL float QuickExp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#else
// To the nearest, or the even one.
Pair RoundPair(float low, float high);
// The square at this corner in shared memory, or its transpose. All lanes give the same corner.
template <Side kSide, bool kTurned>
Factor LoadFactor(const Half* corner, int stride);
// sums += a b'. All 32 lanes must come to it.
void AddProduct(const Factor& a, const Factor& b, Square& sums);
// Into shared memory, where it has arrived once the same thread has awaited it.
void StartCopy(const Octet& source, Half* shared);
void AwaitCopies();
inline float QuickExp2(float x) { return exp2f(x); }
#endif

JEBENA_KERNEL void Put(float& place, float value) { place = value; }
JEBENA_KERNEL void Put(Half& place, float value) { place = static_cast<Half>(RoundPair(value, 0).bits); }

// A matrix of floats or of halves; the other is empty. All threads take the same branch.
template <class Float, class Halves>
struct EitherView {
  constexpr bool empty() const { return floats.empty() && halves.empty(); }
  JEBENA_KERNEL void Set(int r, int c, float value) const {
    halves.empty() ? Put(floats(r, c), value) : Put(halves(r, c), value);
  }
  void Touch(auto& touch) const { touch(floats, halves); }

  DeviceView<Float> floats;
  DeviceView<Halves> halves;
};
using EitherIn = EitherView<const float, const Half>;
using EitherOut = EitherView<float, Half>;

JEBENA_KERNEL Factor Rounded(const Square& square) {
  Factor factor{};
  JEBENA_UNROLL
  for (int q = 0; q < 4; ++q) factor.quarters[q] = RoundPair(square.quarters[q][0], square.quarters[q][1]);
  return factor;
}

}  // namespace jebena::gpu
