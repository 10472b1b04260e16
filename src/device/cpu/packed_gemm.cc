// The outer loops of our own matrix product. gemm.inc and sparse_gemm.inc have the inner ones.
#include "device/cpu/product.h"

namespace jebena {
namespace {

using cpu::kRowUnit, cpu::kShallow, cpu::kTileCols, cpu::Partition, cpu::Range;

// Whole register tiles, whose rows do not all fall into one set of the L1 cache.
bool NeedsNoPacking(ConstMatrixView rows) { return rows.rows() % kRowUnit == 0 && rows.stride() % 1024 != 0; }

// Work is counted in units of rows, down one column of tiles after another.
Range RowsOf(Range units, ConstMatrixView c) {
  return Range{0, c.rows()}.Within(units.begin % cpu::Pieces(c.rows(), kRowUnit) * kRowUnit,
                                   units.size() * kRowUnit);
}

}  // namespace

// Goto's scheme. The depth is cut into slices. A round packs some slices of op(b) for all threads, which then
// take tiles of c and pack strips of op(a) as they go, fetching the next one meanwhile.
//
// A weight gradient is small and deep, and each thread has just written one end of its operands. So its depth
// has two parts, which are summed side by side and added last: little then moves between the threads' caches.
// An element of a part is summed in order of depth, however the tiles are cut.
void CpuDevice::PackedGemm(Product p) {
  constexpr int kRoundFloats = 1 << 18;  // Rounds of this size make the waits between them negligible.
  p.partly_sparse = skips_zeros() && p.c.cols() >= cpu::kSparseCols && p.c.rows() >= kRowUnit &&
                    cpu::ShareOfZeros(p.a) >= cpu::kPartlySparseShare;
  // Finding a strip's zeros is spread over wider tiles, if that leaves enough of them for the threads.
  const bool wide = p.partly_sparse && p.c.rows() >= pool_.size() * cpu::kStripRows;
  const int parts = p.halved ? 2 : 1;
  const Partition depths = cpu::SlicesOf(cpu::Pieces(p.depth, parts), multiplier()),
                  cols(p.c.cols(), wide ? 4 * kTileCols : cpu::TileCols(multiplier()), kernels_.panel_width);
  const auto depth_of = [&](int part, int slice) {
    return Range{0, p.depth}.Within(part * depths.total + depths[slice].begin, depths[slice].size());
  };
  const int row_units = cpu::Pieces(p.c.rows(), kRowUnit), part_units = cols.count * row_units;
  const int slice_floats = cols.count * cols.step * multiplier().Words(depths.step);
  const int part_floats = std::clamp(pool_.size(), parts, 4) * kRoundFloats / parts;
  const Partition rounds(depths.count, std::max(part_floats / slice_floats, 1), 1);
  const MatrixView packed = scratch_.Reshape(*this, parts * rounds.step, slice_floats);
  const MatrixView second_part =
      p.halved ? second_part_.Reshape(*this, p.c.rows(), p.c.cols()) : MatrixView();

  for (int round = 0; round < rounds.count; ++round) {
    const Range slices = rounds[round];
    const auto panels_of = [&](int part, int slice, Range c) {
      return packed.RowData(part * rounds.step + slice - slices.begin) +
             static_cast<size_t>(c.begin) * multiplier().Words(depth_of(part, slice).size());
    };
    RunInShares(parts * cols.count * slices.size(), 1, 1, [&](Range task, int) {
      const int slice = slices.begin + task.begin % slices.size(), column = task.begin / slices.size();
      const int part = column / cols.count;
      const Range c = cols[column % cols.count];
      PackPanels(p, depth_of(part, slice), c, panels_of(part, slice, c));
    });

    RunInShares(parts * part_units, cpu::kStripRows / kRowUnit, row_units, [&](Range tile, int worker) {
      const int part = tile.begin / part_units;
      const Range r = RowsOf(tile, p.c), c = cols[tile.begin % part_units / row_units];
      for (int slice = slices.begin; slice < slices.end; ++slice) {
        const bool last = slice + 1 == slices.end;
        const Range next = last ? shares_.Next(worker) : tile;
        ListAhead(p, RowsOf(next, p.c), depth_of(next.begin / part_units, last ? slices.begin : slice + 1),
                  worker);
        const float first_beta = part == 0 ? p.beta : 0;
        MultiplyStrip(p, r, depth_of(part, slice), panels_of(part, slice, c), slice == 0 ? first_beta : 1,
                      cpu::Window(part == 0 ? p.c : second_part, r, c), worker);
      }
    });
  }
  if (p.halved) Add(1, second_part, 1, p.c);
}

// Small products would keep the threads waiting for each other, and passing panels between their caches. In a
// batch, each takes whole columns of tiles and packs them for itself; they meet only in the last few.
void CpuDevice::RunGemmBatch(Transpose op_a, Transpose op_b, float beta,
                             std::span<const GemmOperands> batch) {
  struct Column {
    Product product;
    Range cols;
  };
  std::vector<Column> columns;
  int depth = 0;
  for (const auto& [a, b, c] : batch) {
    JEBENA_CHECK(c.rows() == batch[0].c.rows());
    const Product product(1, a, op_a, b, op_b, beta, c);
    const Partition cols(c.cols(), kTileCols, kernels_.panel_width);
    for (int i = 0; i < cols.count; ++i) columns.push_back({product, cols[i]});
    depth = std::max(depth, product.depth);
  }
  const bool of_vectors =
      op_b && batch[0].c.rows() == 1 && int64_t{batch[0].c.cols()} * depth >= cpu::kLeastVectorProduct;
  if (uses_blas() || depth > kShallow * multiplier().terms || of_vectors)
    return Device::RunGemmBatch(op_a, op_b, beta, batch);

  const int row_units = cpu::Pieces(batch[0].c.rows(), kRowUnit);
  const MatrixView packed = scratch_.Reshape(*this, pool_.size(), kTileCols * multiplier().Words(depth));
  std::vector<const Column*> held(pool_.size());  // In each worker's row of `packed`.
  const int units = static_cast<int>(columns.size()) * row_units;
  RunInShares(units, cpu::kStripRows / kRowUnit, row_units, [&](Range tile, int worker) {
    const Column& column = columns[tile.begin / row_units];
    const Product& p = column.product;
    const Partition depths = cpu::SlicesOf(p.depth, multiplier());
    const Range r = RowsOf(tile, p.c), next = shares_.Next(worker);
    const bool is_held = held[worker] == &column;
    if (!is_held) held[worker] = &column;
    for (int slice = 0; slice < depths.count; ++slice) {
      float* panels = packed.RowData(worker) + ptrdiff_t{kTileCols} * multiplier().Words(depths[slice].begin);
      if (!is_held) PackPanels(p, depths[slice], column.cols, panels);
      if (slice + 1 < depths.count) {
        ListAhead(p, r, depths[slice + 1], worker);
      } else {
        const Product& coming = next.size() > 0 ? columns[next.begin / row_units].product : p;
        ListAhead(coming, RowsOf(next, p.c), depths[0], worker);
      }
      MultiplyStrip(p, r, depths[slice], panels, slice == 0 ? beta : 1, cpu::Window(p.c, r, column.cols),
                    worker);
    }
  });
}

void CpuDevice::PackPanels(const Product& p, Range depth, Range cols, float* panels) {
  cpu::PackPanels(kernels_, multiplier(), p.b, p.op_b, depth,
                  {p.first_col + cols.begin, p.first_col + cols.end}, panels);
}

void CpuDevice::ListAhead(const Product& p, Range rows, Range depth, int worker) {
  std::vector<const float*>& ahead = ahead_[worker].starts;
  ahead.clear();
  if (cpu::IsScattered(p.a)) return;
  cpu::ForPieces(p.a, p.op_a, rows, depth,
                 [&](ConstMatrixView piece, Range, Range) { cpu::AddAhead(piece, ahead); });
}

void CpuDevice::MultiplyStrip(const Product& p, Range rows, Range depth, const float* panels, float beta,
                              MatrixView target, int worker) {
  const bool sparse = p.partly_sparse && cpu::ShareOfZeros(p.a, p.op_a, rows, depth) >= cpu::kSparseShare;
  float* strip = strips_.view().RowData(worker);
  const MatrixView own(strip, rows.size(), depth.size(), cpu::kStripStride);
  ConstMatrixView plain = own;
  if (p.op_a ? sparse : multiplier().terms == 1 && !cpu::IsScattered(p.a)) {
    cpu::ForPieces(p.a, p.op_a, rows, depth, [&](ConstMatrixView piece, Range r, Range k) {
      if (p.op_a)
        return kernels_.transpose(
            piece, own.Rows(r.begin - rows.begin, r.size()).Cols(k.begin - depth.begin, k.size()));
      if (piece.rows() == rows.size() && piece.cols() == depth.size() && NeedsNoPacking(piece)) plain = piece;
    });
  }
  if (plain.data() == strip && !(p.op_a && sparse))
    cpu::PackStrip(multiplier(), p.a, p.op_a, rows, depth, strip);
  const int words = multiplier().Words(depth.size());
  cpu::Ahead ahead = ahead_[worker].starts;
  if (sparse) return kernels_.multiply_sparse(p.alpha, plain, panels, beta, target, ahead);
  // A dense strip in a wide tile: every few rows sweep the panels, so those must fit the cache.
  const Partition cols(target.cols(), cpu::TileCols(multiplier()), kernels_.panel_width);
  for (int i = 0; i < cols.count; ++i) {
    const int share = cpu::Pieces(static_cast<int>(ahead.size()), cols.count - i);
    const float* some = panels + ptrdiff_t{cols[i].begin} * words;
    const MatrixView c = target.Cols(cols[i].begin, cols[i].size());
    plain.data() != strip
        ? kernels_.multiply_rows(p.alpha, plain, some, beta, c, ahead.first(share))
        : multiplier().multiply(p.alpha, strip, p.op_a, some, words, beta, c, ahead.first(share));
    ahead = ahead.subspan(share);
  }
}

}  // namespace jebena
