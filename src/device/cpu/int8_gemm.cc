// The outer loops of the product of bytes; int8.inc has the inner ones.
#include "device/cpu/product.h"
#include "matrix/int8_matrix.h"

namespace jebena {

void CpuDevice::MultiplyInt8(const BlockMatrix& x, const Int8Matrix& weights, MatrixView y) {
  using cpu::Int8Slice, cpu::Partition, cpu::Range;
  JEBENA_CHECK(x.cols() == weights.weight_cols() && x.rows() == y.rows() && y.cols() == weights.rows());
  const int depth = cpu::Pieces(x.cols(), Int8Slice::kDepth);
  slices_.resize(std::max(slices_.size(), static_cast<size_t>(x.rows()) * depth));
  const View<Int8Slice> slices(slices_.data(), x.rows(), depth);
  RunInShares(x.rows(), cpu::kRowUnit, x.rows(), [&](Range rows, int worker) {
    for (int slice = 0; slice < depth; ++slice) {
      const Range k = Range{0, x.cols()}.Within(slice * Int8Slice::kDepth, Int8Slice::kDepth);
      const MatrixView joined(strips_.view().RowData(worker), rows.size(), k.size());
      cpu::ForPieces(x, kPlain, rows, k, [&](ConstMatrixView piece, Range r, Range c) {
        kernels_.fp32.pack_along(piece, c.begin - k.begin, joined.RowData(r.begin - rows.begin),
                                 joined.stride());
      });
      for (int r = 0; r < rows.size(); ++r)
        kernels_.round_to_bytes(joined.Row(r), slices(rows.begin + r, slice));
    }
  });
  const Partition rows(y.rows(), cpu::kStripRows, cpu::kRowUnit),
      cols(y.cols(), cpu::kTileCols, cpu::kWidestPanel);
  RunInShares(rows.count * cols.count, 1, 1, [&](Range task, int) {
    const Range r = rows[task.begin / cols.count], c = cols[task.begin % cols.count];
    int8_.multiply(slices.Rows(r.begin, r.size()), weights, c.begin, cpu::Window(y, r, c));
  });
}

}  // namespace jebena
