// Packing the factors of products, from windows of block matrices.
#pragma once

#include "device/cpu/kernels.h"
#include "device/cpu/shares.h"
#include "device/operands.h"
#include "matrix/linalg.h"

namespace jebena::cpu {

// Whole register tiles, on every instruction set.
constexpr int kRowUnit = 24;
// With a slice's depth, this much of op(b) stays in the L2 cache.
constexpr int kTileCols = 288;
// A strip is rounded anew for each tile, and the CPUs that multiply in bf16 have 1 MB of that cache or more.
inline int TileCols(const Multiplier& multiplier) { return multiplier.terms * kTileCols; }
// No window is wider.
inline constexpr float kZeros[4 * kTileCols] = {};

// `total` in nearly equal pieces of at most `largest`, which are multiples of `unit` but for the last.
struct Partition {
  Partition(int total, int largest, int unit)
      : total(total),
        step(Pieces(Pieces(total, Pieces(total, largest)), unit) * unit),
        count(Pieces(total, step)) {}
  Range operator[](int i) const { return {i * step, std::min(total, (i + 1) * step)}; }

  int total, step, count;
};

// Calls use(piece, rows) for the runs of neighbouring rows, and of zeros, among some of a block's picks.
template <class Use>
void ForRuns(const Block& block, ConstMatrixView view, Range rows, const Use& use) {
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

// Whether its picks come in such short or narrow runs that a call for each would cost more than the product.
bool IsScattered(const BlockMatrix& matrix);

inline Partition SlicesOf(int depth, const Multiplier& multiplier) {
  return {depth, multiplier.most_depth(), multiplier.unit};
}

// Of windows of op(a) and op(b).
void PackStrip(const Multiplier& multiplier, const BlockMatrix& a, Transpose op, Range rows, Range depth,
               float* strip);
void PackPanels(const Kernels& kernels, const Multiplier& multiplier, const BlockMatrix& b, Transpose op,
                Range depth, Range cols, float* panels);

// op(b), packed once for many products on one thread. Its slices lie one after the other.
class Factor {
 public:
  static int Floats(const Multiplier& multiplier, int depth, int cols) {
    return multiplier.Words(depth) * cols;
  }
  // For any multiplier.
  static int MostFloats(int depth, int cols) {
    return std::max(depth, 32) * Pieces(cols, kWidestPanel) * kWidestPanel;
  }

  Factor(const Kernels& kernels, const Multiplier& multiplier, int depth, int cols, float* panels)
      : kernels_(kernels),
        multiplier_(multiplier),
        slices_(SlicesOf(depth, multiplier)),
        width_(Pieces(cols, kernels.panel_width) * kernels.panel_width),
        panels_(panels) {}

  // It may have fewer columns.
  void Pack(ConstMatrixView b, Transpose op) const;
  // c = op(a) op(b) + beta c.
  void Multiply(ConstMatrixView a, Transpose op, float beta, MatrixView c, float* strip) const;
  // The same for a strip of one slice, which is packed already.
  void MultiplySlice(int slice, const float* strip, Transpose op, float beta, MatrixView c,
                     Ahead ahead = {}) const {
    multiplier_.multiply(1, strip, op, Slice(slice).data(), multiplier_.Words(slices_[slice].size()), beta, c,
                         ahead);
  }
  std::span<float> Slice(int slice) const {
    return {panels_ + Floats(multiplier_, slices_[slice].begin, width_),
            static_cast<size_t>(Floats(multiplier_, slices_[slice].size(), width_))};
  }

 private:
  const Kernels& kernels_;
  const Multiplier& multiplier_;
  Partition slices_;
  int width_;
  float* panels_;
};

}  // namespace jebena::cpu
