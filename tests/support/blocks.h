#pragma once

#include "base/random.h"
#include "device/operands.h"

namespace jebena {

// Up to three by three blocks, in no particular order.
inline std::vector<Block> CutUp(ConstMatrixView matrix, Random& random) {
  const auto edges = [&](int size) {
    std::vector<int> cuts = {0, random.Below(size), random.Below(size), size};
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    return cuts;
  };
  const std::vector<int> rows = edges(matrix.rows()), cols = edges(matrix.cols());
  std::vector<Block> blocks;
  for (size_t r = 1; r < rows.size(); ++r) {
    for (size_t c = 1; c < cols.size(); ++c) {
      blocks.push_back(
          {matrix.Rows(rows[r - 1], rows[r] - rows[r - 1]).Cols(cols[c - 1], cols[c] - cols[c - 1]),
           rows[r - 1], cols[c - 1]});
    }
  }
  random.Shuffle(blocks);
  return blocks;
}

}  // namespace jebena
