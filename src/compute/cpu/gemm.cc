// Matrix products on the CPU, through our own register tile or through OpenBLAS. Ours reads block matrices
// in one pass, where BLAS needs a call, and a pass over c, for each pair of blocks.
#include "compute/cpu/cpu_device.h"
#include "compute/cpu/transpose.h"

namespace jebena {
namespace {

using cpu::Range;

// Whole register tiles, on every instruction set.
constexpr int kRowUnit = 24;
// With a slice's depth, this much of op(b) stays in the L2 cache.
constexpr int kTileCols = 288;
// A product that is no deeper is packed in one go, and summed in one part.
constexpr int kShallow = 3 * cpu::kMaxDepth;

// `total` in nearly equal pieces of at most `largest`, which are multiples of `unit` but for the last.
struct Partition {
  Partition(int total, int largest, int unit)
      : total(total),
        step(cpu::Pieces(cpu::Pieces(total, cpu::Pieces(total, largest)), unit) * unit),
        count(cpu::Pieces(total, step)) {}
  Range operator[](int i) const { return {i * step, std::min(total, (i + 1) * step)}; }

  int total, step, count;
};

// Calls use(piece, rows) for the runs of neighbouring rows, and of zeros, among some of a block's picks.
template <class Use>
void ForRuns(const Block& block, ConstMatrixView view, Range rows, const Use& use) {
  static constexpr float kZeros[cpu::kMaxDepth + cpu::kStripRows] = {};
  JEBENA_CHECK(view.cols() <= std::ssize(kZeros));
  const auto pick = [&](int row) { return block.picks[row - block.row]; };
  for (Range run{rows.begin, rows.begin}; run.end < rows.end; run.begin = run.end) {
    const int first = pick(run.end++), step = first == kNoRow ? 0 : 1;
    while (run.end < rows.end && pick(run.end) == first + step * run.size()) ++run.end;
    use(first == kNoRow ? ConstMatrixView(kZeros, run.size(), view.cols(), 0) : view.Rows(first, run.size()),
        run);
  }
}

// Calls use(piece, rows, cols) for the part of each block that lies in the given window of op(matrix). The
// ranges are those of op(matrix); the piece is as it is stored.
template <class Use>
void ForPieces(const BlockMatrix& matrix, Transpose op, Range rows, Range cols, const Use& use) {
  if (op) std::swap(rows, cols);
  for (const Block& block : matrix.blocks()) {
    const Range r = rows.Within(block.row, block.rows()), c = cols.Within(block.col, block.view.cols());
    if (r.size() <= 0 || c.size() <= 0) continue;
    const ConstMatrixView view = block.view.Cols(c.begin - block.col, c.size());
    const auto use_run = [&](ConstMatrixView piece, Range run) { use(piece, op ? c : run, op ? run : c); };
    block.picks.empty() ? use_run(view.Rows(r.begin - block.row, r.size()), r)
                        : ForRuns(block, view, r, use_run);
  }
}

bool PicksRows(const BlockMatrix& matrix) {
  return std::ranges::any_of(matrix.blocks(), [](const Block& block) { return !block.picks.empty(); });
}

// Whole register tiles, whose rows do not all fall into one set of the L1 cache.
bool NeedsNoPacking(ConstMatrixView rows) { return rows.rows() % kRowUnit == 0 && rows.stride() % 1024 != 0; }

// Work is counted in units of rows, down one column of tiles after another.
Range RowsOf(Range units, ConstMatrixView c) {
  return Range{0, c.rows()}.Within(units.begin % cpu::Pieces(c.rows(), kRowUnit) * kRowUnit,
                                   units.size() * kRowUnit);
}

MatrixView Window(MatrixView matrix, Range rows, Range cols) {
  return matrix.Rows(rows.begin, rows.size()).Cols(cols.begin, cols.size());
}

}  // namespace

void cpu::PackTransposed(ConstMatrixView source, int col, float* panels, size_t panel_step, int width) {
  constexpr int kDepthAtOnce = 128;  // So much of a panel stays in the L1 cache.
  for (int r = 0, rows = 0; r < source.rows(); r += rows) {
    const int inset = (col + r) % width;
    rows = std::min(width - inset, source.rows() - r);
    const MatrixView panel(panels + (col + r) / width * panel_step + inset, source.cols(), rows, width);
    for (int k = 0; k < source.cols(); k += kDepthAtOnce) {
      const int depth = std::min(kDepthAtOnce, source.cols() - k);
      AddTransposed(source.Rows(r, rows).Cols(k, depth), 0, panel.Rows(k, depth));
    }
  }
}

struct CpuDevice::Product {
  Product(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b, float beta,
          MatrixView c)
      : alpha(alpha),
        a(a),
        op_a(op_a),
        b(b),
        op_b(op_b),
        beta(beta),
        c(c),
        depth(op_a ? a.rows() : a.cols()) {
    JEBENA_CHECK(c.rows() == (op_a ? a.cols() : a.rows()) && c.cols() == (op_b ? b.rows() : b.cols()));
    JEBENA_CHECK(depth == (op_b ? b.cols() : b.rows()) && depth > 0 && !c.empty());
  }

  float alpha;
  const BlockMatrix& a;
  Transpose op_a;
  const BlockMatrix& b;
  Transpose op_b;
  float beta;
  MatrixView c;
  int depth;
};

void CpuDevice::Gemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
                     float beta, MatrixView c) {
  const Product product(alpha, a, op_a, b, op_b, beta, c);
  if (!kernels_.own_gemm && !PicksRows(a) && !PicksRows(b)) return BlasGemm(product);
  // Reading op(a) hides behind the arithmetic, but packing op(b) does not, so that should be the narrow one.
  const bool wide = op_a && !op_b && 2 * c.rows() <= c.cols() && c.rows() <= 2 * cpu::kStripRows;
  if (!wide || product.depth < cpu::kMaxDepth) return PackedGemm(product);
  const MatrixView turned = column_map_.Reshape(*this, c.cols(), c.rows());
  PackedGemm({alpha, b, kTransposed, a, kPlain, 0, turned});
  constexpr int kAtOnce = 64;
  Run(cpu::Pieces(c.cols(), kAtOnce), [&](int task, int) {
    const Range cols = Range{0, c.cols()}.Within(task * kAtOnce, kAtOnce);
    cpu::AddTransposed(turned.Rows(cols.begin, cols.size()), beta, c.Cols(cols.begin, cols.size()));
  });
}

// Goto's scheme. The depth is cut into slices. A round packs some slices of op(b) for all threads, which then
// take tiles of c and pack strips of op(a) as they go, fetching the next one meanwhile.
//
// A weight gradient is small and deep, and each thread has just written one end of its operands. So its depth
// has two parts, which are summed side by side and added last: little then moves between the threads' caches.
// An element of a part is summed in order of depth, however the tiles are cut.
void CpuDevice::PackedGemm(const Product& p) {
  constexpr int kRoundFloats = 1 << 18;  // Rounds of this size make the waits between them negligible.
  const bool halved = p.op_a && p.depth > kShallow && p.c.rows() <= kMostHalvedFloats / p.c.cols();
  const int parts = halved ? 2 : 1;
  const Partition depths(cpu::Pieces(p.depth, parts), cpu::kMaxDepth, 1),
      cols(p.c.cols(), kTileCols, kernels_.panel_width);
  const auto depth_of = [&](int part, int slice) {
    return Range{0, p.depth}.Within(part * depths.total + depths[slice].begin, depths[slice].size());
  };
  const int row_units = cpu::Pieces(p.c.rows(), kRowUnit), part_units = cols.count * row_units;
  const int slice_floats = cols.count * cols.step * depths.step;
  const int part_floats = std::clamp(pool_.size(), parts, 4) * kRoundFloats / parts;
  const Partition rounds(depths.count, std::max(part_floats / slice_floats, 1), 1);
  const MatrixView packed = scratch_.Reshape(*this, parts * rounds.step, slice_floats);
  const MatrixView second_part = halved ? second_part_.Reshape(*this, p.c.rows(), p.c.cols()) : MatrixView();

  for (int round = 0; round < rounds.count; ++round) {
    const Range slices = rounds[round];
    const auto panels_of = [&](int part, int slice, Range c) {
      return packed.RowData(part * rounds.step + slice - slices.begin) +
             static_cast<size_t>(c.begin) * depths[slice].size();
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
                      Window(part == 0 ? p.c : second_part, r, c), worker);
      }
    });
  }
  if (halved) Add(1, second_part, 1, p.c);
}

// Small products would keep the threads waiting for each other, and passing panels between their caches. In a
// batch, each takes whole columns of tiles and packs them for itself; they meet only in the last few.
void CpuDevice::GemmBatch(Transpose op_a, Transpose op_b, std::span<const GemmOperands> batch) {
  struct Column {
    Product product;
    Range cols;
  };
  std::vector<Column> columns;
  int depth = 0;
  for (const auto& [a, b, c] : batch) {
    JEBENA_CHECK(c.rows() == batch[0].c.rows());
    const Product product(1, a, op_a, b, op_b, 0, c);
    const Partition cols(c.cols(), kTileCols, kernels_.panel_width);
    for (int i = 0; i < cols.count; ++i) columns.push_back({product, cols[i]});
    depth = std::max(depth, product.depth);
  }
  if (!kernels_.own_gemm || batch.empty() || depth > kShallow) return Device::GemmBatch(op_a, op_b, batch);

  const int row_units = cpu::Pieces(batch[0].c.rows(), kRowUnit);
  const MatrixView packed = scratch_.Reshape(*this, pool_.size(), kTileCols * depth);
  std::vector<const Column*> held(pool_.size());  // In each worker's row of `packed`.
  const int units = static_cast<int>(columns.size()) * row_units;
  RunInShares(units, cpu::kStripRows / kRowUnit, row_units, [&](Range tile, int worker) {
    const Column& column = columns[tile.begin / row_units];
    const Product& p = column.product;
    const Partition depths(p.depth, cpu::kMaxDepth, 1);
    const Range r = RowsOf(tile, p.c), next = shares_.Next(worker);
    const bool is_held = held[worker] == &column;
    if (!is_held) held[worker] = &column;
    for (int slice = 0; slice < depths.count; ++slice) {
      float* panels = packed.RowData(worker) + ptrdiff_t{kTileCols} * depths[slice].begin;
      if (!is_held) PackPanels(p, depths[slice], column.cols, panels);
      if (slice + 1 < depths.count) {
        ListAhead(p, r, depths[slice + 1], worker);
      } else {
        const Product& coming = next.size() > 0 ? columns[next.begin / row_units].product : p;
        ListAhead(coming, RowsOf(next, p.c), depths[0], worker);
      }
      MultiplyStrip(p, r, depths[slice], panels, slice == 0 ? 0 : 1, Window(p.c, r, column.cols), worker);
    }
  });
}

void CpuDevice::PackPanels(const Product& p, Range depth, Range cols, float* panels) {
  const int width = kernels_.panel_width;
  const size_t panel_step = static_cast<size_t>(depth.size()) * width;
  ForPieces(p.b, p.op_b, depth, cols, [&](ConstMatrixView piece, Range piece_k, Range piece_c) {
    float* top = panels + static_cast<size_t>(piece_k.begin - depth.begin) * width;
    p.op_b ? cpu::PackTransposed(piece, piece_c.begin - cols.begin, top, panel_step, width)
           : kernels_.pack_panels(piece, piece_c.begin - cols.begin, top, panel_step);
  });
}

void CpuDevice::ListAhead(const Product& p, Range rows, Range depth, int worker) {
  std::vector<const float*>& ahead = ahead_[worker].starts;
  ahead.clear();
  ForPieces(p.a, p.op_a, rows, depth,
            [&](ConstMatrixView piece, Range, Range) { cpu::AddAhead(piece, ahead); });
}

void CpuDevice::MultiplyStrip(const Product& p, Range rows, Range depth, const float* panels, float beta,
                              MatrixView target, int worker) {
  float* strip = strips_.view().RowData(worker);
  const int stride = p.op_a ? cpu::kTransposedStripStride : cpu::kStripStride;
  ConstMatrixView in_place;
  ForPieces(p.a, p.op_a, rows, depth, [&](ConstMatrixView piece, Range piece_r, Range piece_k) {
    if (!p.op_a && piece.rows() == rows.size() && piece.cols() == depth.size() && NeedsNoPacking(piece)) {
      in_place = piece;
      return;
    }
    const ptrdiff_t down = piece_r.begin - rows.begin, deep = piece_k.begin - depth.begin;
    float* corner = strip + (p.op_a ? deep * stride + down : down * stride + deep);
    kernels_.copy(piece, {corner, piece.rows(), piece.cols(), stride});
  });
  const cpu::Ahead ahead = ahead_[worker].starts;
  in_place.empty()
      ? kernels_.multiply_strip(p.alpha, strip, p.op_a, panels, depth.size(), beta, target, ahead)
      : kernels_.multiply_rows(p.alpha, in_place, panels, beta, target, ahead);
}

void CpuDevice::BlasGemm(const Product& p) {
  constexpr int kTileRows = 384, kTileCols = 768;
  const Partition rows(p.c.rows(), kTileRows, kRowUnit), cols(p.c.cols(), kTileCols, 16);
  Run(rows.count * cols.count, [&](int task, int) {
    const Range tile_r = rows[task % rows.count], tile_c = cols[task / rows.count];
    // The products that begin the sum apply beta, so they go first.
    for (const bool beginning : {true, false}) {
      ForPieces(p.a, p.op_a, tile_r, {0, p.depth}, [&](ConstMatrixView a, Range r, Range a_k) {
        ForPieces(p.b, p.op_b, a_k, tile_c, [&](ConstMatrixView b, Range k, Range c) {
          if ((k.begin == 0) != beginning) return;
          const int skipped = k.begin - a_k.begin;
          jebena::Gemm(p.alpha, p.op_a ? a.Rows(skipped, k.size()) : a.Cols(skipped, k.size()), p.op_a, b,
                       p.op_b, beginning ? p.beta : 1, Window(p.c, r, c));
        });
      });
    }
  });
}

}  // namespace jebena
