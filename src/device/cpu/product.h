// A matrix product on the CPU, and the windows of its operands.
#pragma once

#include <bit>

#include "device/cpu/cpu_device.h"
#include "device/cpu/factor.h"

namespace jebena {
namespace cpu {

// A product that is no deeper is packed in one go, and summed in one part.
constexpr int kShallow = 3 * kMaxDepth;
// From so many weights, a product with one row reads them where they lie.
constexpr int kLeastVectorProduct = 1 << 16;
// Skipping a strip's zeros pays from this share of them, and from so many columns of the product.
constexpr float kSparseShare = 0.45F;
constexpr int kSparseCols = 128;
// From this share, an operand is worth a look strip by strip: of an LSTM's inputs, only half are rectified.
constexpr float kPartlySparseShare = 0.15F;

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
