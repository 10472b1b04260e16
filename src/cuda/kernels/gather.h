// Copies the blocks of a block matrix into a plain one.
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// Row r of y is row phase + r * step of the block matrix. The grid is the tiles of each block in turn.
struct GatherBlocks {
  static constexpr int kBlocks = 12, kThreadRows = 8, kRowsAtOnce = kThreadRows * kTileRows;
  struct Source {
    In x;
    Table<int> picks;  // With none, all rows.
    int row, col, rows, first_tile;
  };

  JEBENA_KERNEL void operator()() const {
    int index = count - 1;
    while (sources[index].first_tile > blockIdx.x) --index;
    const Source& source = sources[index];
    const int tile = blockIdx.x - source.first_tile, col_tiles = Pieces(source.x.cols(), kWarp);
    const int c = tile % col_tiles * kWarp + threadIdx.x;
    if (c >= source.x.cols()) return;
    const int shift = (phase.empty() ? 0 : phase[0]) - source.row;
    const int top = (step - 1 - shift) / step + tile / col_tiles * kRowsAtOnce + threadIdx.y;
    // All loads come before any store, which might otherwise hold up the next.
    float values[kThreadRows];
    JEBENA_UNROLL
    for (int i = 0; i < kThreadRows; ++i) {
      const int r = (top + i * kTileRows) * step + shift;
      const int picked = r >= source.rows ? kNone : source.picks.empty() ? r : source.picks[r];
      values[i] = picked == kNone ? 0 : source.x(picked, c);
    }
    JEBENA_UNROLL
    for (int i = 0; i < kThreadRows; ++i) {
      const int r = top + i * kTileRows;
      if (r * step + shift < source.rows) y(r, source.col + c) = values[i];
    }
  }
  void Touch(auto& touch) const {
    for (int i = 0; i < count; ++i) touch(sources[i].x, sources[i].picks);
    touch(phase, y);
  }

  Several<Source, kBlocks> sources;
  int count, step;
  Table<int> phase;  // In memory, so that one graph serves all phases. With none, 0.
  Out y;
};

}  // namespace jebena::gpu
