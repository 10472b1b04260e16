// One step of a recurrence: a product of the last step's values with the recurrent weights, and then the
// cells.
//
// A step has groups, each with its own weights; a group has rows, and a row a cell for each unit. A row is
// fed from each of its sides by a row of the last step. `Cells` supplies
//
//   kSides, kSums                          a cell takes kSums dot products, each over all sides
//   kBackward                              whether this is a backward pass
//   Source(row, side)                      the row of the last step, or kNone
//   operator()(group, row, unit, sums)
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// What one instruction loads.
struct alignas(16) Quad {
  static constexpr int kSize = 4;
  float values[kSize];
};

// A block of FusedStep has the cells of so many rows and units.
constexpr int kStepRows = 8, kStepUnits = 8;

struct RecurrenceShape {
  constexpr int padded_units() const { return Pieces(units, kStepUnits) * kStepUnits; }

  int groups, units;
  int depth;  // Of the product, on each side.
};

// The parameters have rows by group, gate and unit, and columns by side and unit. A forward pass sums along
// their rows, and a backward pass down their columns. Packed, the rows are by group and depth, and the
// columns by side, sum and unit; but `run` neighbours in depth stay together.
struct PackRecurrent {
  JEBENA_KERNEL void operator()(int r, int c) const {
    const int runs = Pieces(shape.depth, run), group = r / runs, k = r % runs * run + c % run;
    const int unit = c / run % shape.padded_units(), part = c / run / shape.padded_units();
    const int first_col = part / sums * shape.units;
    packed(r, c) = unit >= shape.units || k >= shape.depth ? 0
                   : backward ? parameters(group * shape.depth + k, first_col + unit)
                              : parameters((group * sums + part % sums) * shape.units + unit, first_col + k);
  }

  RecurrenceShape shape;
  int sums, run;
  bool backward;
  In parameters;
  Out packed;
};

// For EachElement, after cuBLAS has multiplied the rows of the last step. Both steps' rows are by group.
template <class Cells>
struct AfterProduct {
  JEBENA_KERNEL void operator()(int r, int unit) const {
    const int group = r / rows, row = r % rows;
    float sums[Cells::kSums] = {};
    JEBENA_UNROLL
    for (int side = 0; side < Cells::kSides; ++side) {
      const int source = cells.Source(row, side);
      if (source == kNone) continue;
      JEBENA_UNROLL
      for (int i = 0; i < Cells::kSums; ++i)
        sums[i] += products(group * last_rows + source, (side * Cells::kSums + i) * padded_units + unit);
    }
    cells(group, row, unit, sums);
  }

  Cells cells;
  int rows, last_rows, padded_units;
  In products;
};

// The product and the cells in one launch, whose grid is tiles of rows by tiles of units by groups. The warps
// of a block split the depth. Each covers the whole tile, with a unit and two rows to a lane, so the block
// reads each weight once and in whole cache lines.
template <class Cells>
struct FusedStep {
  static constexpr int kSides = Cells::kSides, kSums = Cells::kSums;
  static constexpr int kWarps = 16 / kSides, kCells = kStepRows * kStepUnits, kLaneRows = kCells / kWarp;
  // The quads of a row that are in shared memory at a time. One more puts the rows in different banks.
  static constexpr int kChunk = 128 / kSides;
  using Inputs = Quad[kSides][kStepRows][kChunk + 1];
  using Sums = float[kLaneRows][kSums];

  JEBENA_KERNEL void operator()() const {
    Inputs& inputs = Shared<Inputs, 0>();
    Sums sums = {};
    for (int first = 0, quads = Pieces(shape.depth, Quad::kSize); first < quads; first += kChunk) {
      const int count = quads - first < kChunk ? quads - first : kChunk;
      if (first > 0) SyncBlock();
      Load(first, count, inputs);
      SyncBlock();
      Multiply(blockIdx.z * quads + first, count, inputs, sums);
    }
    Finish(sums);
  }

  JEBENA_KERNEL void Load(int first, int count, Inputs& inputs) const {
    constexpr int kRowThreads = kWarps * kWarp / kStepRows;
    const int thread = threadIdx.y * kWarp + threadIdx.x, r = thread / kRowThreads;
    const int row = blockIdx.x * kStepRows + r;
    JEBENA_UNROLL
    for (int side = 0; side < kSides; ++side) {
      const int source = row < rows ? cells.Source(row, side) : kNone;
      JEBENA_UNROLL_BY(4)
      for (int i = thread % kRowThreads; i < count * Quad::kSize; i += kRowThreads) {
        const int k = first * Quad::kSize + i;
        inputs[side][r][i / Quad::kSize].values[i % Quad::kSize] =
            source != kNone && k < shape.depth ? last(blockIdx.z * group_step + source, k) : 0;
      }
    }
  }

  JEBENA_KERNEL void Multiply(int first_row, int count, const Inputs& inputs, Sums& sums) const {
    const int unit = blockIdx.y * kStepUnits + threadIdx.x % kStepUnits;
    // Enough loads at a time to hide their latency, and not so many that registers run out.
    JEBENA_UNROLL_BY(kSides * kSums > 4 ? 1 : 4)
    for (int q = threadIdx.y; q < count; q += kWarps) {
      JEBENA_UNROLL
      for (int part = 0; part < kSides * kSums; ++part) {
        const Quad w = weights(first_row + q, part * shape.padded_units() + unit);
        JEBENA_UNROLL
        for (int r = 0; r < kLaneRows; ++r) {
          const Quad x = inputs[part / kSums][(r * kWarp + threadIdx.x) / kStepUnits][q];
          float& sum = sums[r][part % kSums];
          JEBENA_UNROLL
          for (int i = 0; i < Quad::kSize; ++i) sum = fmaf(w.values[i], x.values[i], sum);
        }
      }
    }
  }

  // A thread for each cell adds what the warps have found.
  JEBENA_KERNEL void Finish(const Sums& sums) const {
    auto& parts = Shared<float[kWarps][kSums][kCells], 1>();
    JEBENA_UNROLL
    for (int i = 0; i < kLaneRows * kSums; ++i)
      parts[threadIdx.y][i % kSums][i / kSums * kWarp + threadIdx.x] = sums[i / kSums][i % kSums];
    SyncBlock();
    const int cell = threadIdx.y * kWarp + threadIdx.x;
    const int row = blockIdx.x * kStepRows + cell / kStepUnits,
              unit = blockIdx.y * kStepUnits + cell % kStepUnits;
    if (cell >= kCells || row >= rows || unit >= shape.units) return;
    float totals[kSums] = {};
    JEBENA_UNROLL
    for (int i = 0; i < kWarps * kSums; ++i) totals[i % kSums] += parts[i / kSums][i % kSums][cell];
    cells(blockIdx.z, row, unit, totals);
  }

  Cells cells;
  RecurrenceShape shape;
  int rows, group_step;
  In last;  // Its groups are `group_step` rows apart.
  DeviceView<const Quad> weights;
};
template <class Cells>
inline constexpr int kMostThreads<FusedStep<Cells>> = FusedStep<Cells>::kWarps* kWarp;

}  // namespace jebena::gpu
