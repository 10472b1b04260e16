// Each head takes adjacent columns of each sequence's rows. With S = Q K',
//
//   P = softmax(S / sqrt(size)),   Y = P V;     dV = P' dY,   dP = dY V',   dQ = dS K,   dK = dS' Q.
//
// P is made a tile at a time, in both passes, and is never kept: so memory is linear in the length.
#pragma once

#include <cmath>

#include "device/operands.h"
#include "device/sequence_operands.h"

namespace jebena {

struct AttentionPass {
  enum Operand { kQueries, kKeys, kValues, kOperands };

  // For the longest queries and keys.
  static size_t WorkspaceFloats(int queries, int keys, int cols, int heads);

  // Whether a device that stores halves fuses it, and so takes the inputs and their gradients rounded.
  static constexpr int kMostFusedHeadSize = 64, kFusedTileRows = 64, kMostFusedRows = 1 << 18;
  static bool CanBeFused(size_t queries, size_t keys, int head_size, int heads) {
    return head_size <= kMostFusedHeadSize &&
           heads * (queries + keys + 2L * kFusedTileRows) <= kMostFusedRows;
  }

  int head_size() const { return y.cols() / heads; }
  float scale() const { return 1 / std::sqrt(static_cast<float>(head_size())); }
  // Among so many keys. It is never empty, and never goes back from one query to the next.
  ColumnRange SeenBy(int query, int keys) const {
    if (chunk == 0) return {0, keys};
    const int64_t own = (lead + query) / chunk, end = std::min<int64_t>((own + 1) * chunk, keys);
    return {static_cast<int>(past < 0 ? 0 : std::clamp<int64_t>((own - past) * chunk, 0, end - 1)),
            static_cast<int>(end)};
  }

  int heads, chunk, past;  // See Attention.
  int lead;                // In a stream, the keys begin so many frames before the queries.
  std::span<const std::vector<int>> query_rows, key_rows;  // By sequence.
  ConstStoredView inputs[kOperands];
  MatrixView y;
  MatrixView log_sums;  // Of the softmax, by query and head, for a device that wants them again.
  float* workspace;

  ConstMatrixView dy = {};
  StoredView gradients[kOperands] = {};  // Any may be empty.
};

}  // namespace jebena
