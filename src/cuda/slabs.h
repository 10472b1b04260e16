// The parts of a product that is too large to copy at once.
#pragma once

#include "cuda/cublas.h"
#include "device/operands.h"

namespace jebena::gpu {

// The most of an operand that a product gathers at a time, and of a result that it aligns.
constexpr int64_t kMostPackedFloats = 8 << 20, kMostResultFloats = 4 << 20;

struct Range {
  bool operator==(const Range&) const = default;
  int size() const { return end - begin; }
  Range Within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  int begin, end;
};

inline std::vector<Range> Slabs(int total, int step) {
  std::vector<Range> slabs;
  for (int first = 0; first < total; first = slabs.back().end)
    slabs.push_back({first, first + std::min(step, total - first)});
  return slabs;
}

// The tensor cores are slow on others.
inline bool IsAligned(ConstMatrixView view) {
  const size_t offset = reinterpret_cast<uintptr_t>(view.data()) / sizeof(float) | view.stride();
  return offset % Cublas::kAlignment == 0 || view.cols() == 1;
}

// The blocks of a rectangle of x.
inline std::vector<Block> Window(const BlockMatrix& x, Range rows, Range cols) {
  std::vector<Block> blocks;
  for (const Block& block : x.blocks()) {
    const Range r = rows.Within({block.row, block.row + block.rows()});
    const Range c = cols.Within({block.col, block.col + block.view.cols()});
    if (r.size() <= 0 || c.size() <= 0) continue;
    const ConstMatrixView view = block.view.Cols(c.begin - block.col, c.size());
    const bool picks = !block.picks.empty();
    blocks.push_back({picks ? view : view.Rows(r.begin - block.row, r.size()), r.begin - rows.begin,
                      c.begin - cols.begin,
                      picks ? block.picks.subspan(r.begin - block.row, r.size()) : block.picks});
  }
  return blocks;
}

}  // namespace jebena::gpu
