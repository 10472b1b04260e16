// A matrix product on the CPU, and the windows of its operands.
#pragma once

#include <bit>

#include "device/cpu/cpu_device.h"

namespace jebena {
namespace cpu {

// Whole register tiles, on every instruction set.
constexpr int kRowUnit = 24;
// With a slice's depth, this much of op(b) stays in the L2 cache.
constexpr int kTileCols = 288;
// A product that is no deeper is packed in one go, and summed in one part.
constexpr int kShallow = 3 * kMaxDepth;
// From so many weights, a product with one row reads them where they lie.
constexpr int kLeastVectorProduct = 1 << 16;
// Skipping a strip's zeros pays from this share of them, and from so many columns of the product.
constexpr float kSparseShare = 0.45F;
constexpr int kSparseCols = 128;
// From this share, an operand is worth a look strip by strip: of an LSTM's inputs, only half are rectified.
constexpr float kPartlySparseShare = 0.15F;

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
  static constexpr float kZeros[kMaxDepth + kStripRows] = {};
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

// An estimate for a window of op(matrix), from a few of the rows that it is stored in.
inline float ShareOfZeros(const BlockMatrix& matrix, Transpose op, Range rows, Range cols) {
  constexpr int kSamples = 4;
  if (op) std::swap(rows, cols);
  ptrdiff_t zeros = 0;
  for (int i = 0; i < kSamples; ++i) {
    const int row = rows.begin + rows.size() / kSamples * i + rows.size() / (2 * kSamples);
    for (int col = cols.begin; col < cols.end; col += kMaxDepth) {
      ForPieces(matrix, kPlain, {row, row + 1}, cols.Within(col, kMaxDepth),
                [&](ConstMatrixView piece, Range, Range) {
                  // On the bits, for which the compiler makes no branch to mispredict.
                  for (const float value : piece.Row(0)) zeros += (std::bit_cast<uint32_t>(value) << 1) == 0;
                });
    }
  }
  return static_cast<float>(zeros) / static_cast<float>(kSamples * cols.size());
}

inline float ShareOfZeros(const BlockMatrix& matrix) {
  return ShareOfZeros(matrix, kPlain, {0, matrix.rows()}, {0, matrix.cols()});
}

inline MatrixView Window(MatrixView matrix, Range rows, Range cols) {
  return matrix.Rows(rows.begin, rows.size()).Cols(cols.begin, cols.size());
}

}  // namespace cpu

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

  // Of a' b: the transpose of its rows from `first` on.
  Product Turned(int first, MatrixView target) const {
    Product turned = *this;
    std::swap(turned.a, turned.b);
    turned.c = target;
    turned.first_col = first;
    return turned;
  }

  float alpha;
  BlockMatrix a;
  Transpose op_a;
  BlockMatrix b;
  Transpose op_b;
  float beta;
  MatrixView c;
  int depth;
  bool halved = op_a && depth > cpu::kShallow&& c.rows() <= kMostHalvedFloats / c.cols();  // See PackedGemm.
  int first_col = 0;  // Of op(b), where c takes only some.
  bool partly_sparse = false;
};

}  // namespace jebena
