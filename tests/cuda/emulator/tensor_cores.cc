// The emulator's side of cuda/kernels/fragments.h.
#include <bit>

#include "cuda/emulator/dialect.h"

namespace jebena::gpu {
namespace {

uint32_t HalfOf(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

struct BothFactors {
  Factor of[2];
};

std::array<float, kSquare> RowOf(const emulator::LaneBytes* lanes, Side side, int r) {
  std::array<float, kSquare> row;
  for (int c = 0; c < kSquare; c += 2) {
    const Pair pair =
        std::bit_cast<BothFactors>(lanes[r % 8 * 4 + c % 8 / 2]).of[side].quarters[r / 8 + c / 8 * 2];
    row[c] = std::bit_cast<float>(pair.bits << 16);
    row[c + 1] = std::bit_cast<float>(pair.bits & 0xffff0000);
  }
  return row;
}

// By thread.
std::vector<std::pair<Octet, Half*>> started_copies[1024];
auto& OwnCopies() { return started_copies[threadIdx.y * blockDim.x + threadIdx.x]; }

}  // namespace

Pair RoundPair(float low, float high) { return {HalfOf(low) | HalfOf(high) << 16}; }

void AddProduct(const Factor& a, const Factor& b, Square& sums) {
  if (emulator::TheMachine().architecture < kLeastTensorArchitecture)
    emulator::Fault("this GPU has no such instruction");
  const BothFactors own = {a, b};
  const emulator::LaneBytes* lanes = emulator::Exchange(&own, sizeof own);
  const std::array rows = {RowOf(lanes, kLeft, RowInSquare(0)), RowOf(lanes, kLeft, RowInSquare(1))};
  for (int i = 0; i < 4; ++i) {
    const auto col = RowOf(lanes, kRight, ColInSquare(i & 2) + i % 2);
    for (int half = 0; half < 2; ++half) {
      for (int k = 0; k < kSquare; ++k) sums.quarters[(i & 2) + half][i % 2] += rows[half][k] * col[k];
    }
  }
}

// The target holds NaN meanwhile, which shows a read that comes too early or too late.
void StartCopy(const Octet& source, Half* shared) {
  std::memset(shared, -1, sizeof(Octet));
  OwnCopies().emplace_back(source, shared);
}

void AwaitCopies() {
  for (const auto& [values, shared] : OwnCopies()) std::memcpy(shared, &values, sizeof values);
  OwnCopies().clear();
}

}  // namespace jebena::gpu
