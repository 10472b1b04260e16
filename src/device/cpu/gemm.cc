// Chooses how the CPU does a matrix product: through our own register tile, as it stands or transposed, or
// through OpenBLAS. Ours reads block matrices in one pass, where BLAS needs a call, and a pass over c, for
// each pair of blocks.
#include "device/cpu/product.h"

namespace jebena {
namespace {

using cpu::Partition, cpu::Range;

bool PicksRows(const BlockMatrix& matrix) {
  return std::ranges::any_of(matrix.blocks(), [](const Block& block) { return !block.picks.empty(); });
}

// A decoder's step reads each weight once, so packing them would be most of its time.
bool IsVectorProduct(const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b) {
  return !op_a && op_b && a.rows() == 1 && int64_t{b.rows()} * b.cols() >= cpu::kLeastVectorProduct &&
         b.blocks().size() == 1 && !PicksRows(b);
}

}  // namespace

void CpuDevice::RunGemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                        Transpose op_b, float beta, StoredView c) {
  const Product product(alpha, a, op_a, b, op_b, beta, c);
  if (IsVectorProduct(a, op_a, b, op_b)) return VectorGemm(product);
  if (uses_blas() && !PicksRows(a) && !PicksRows(b)) return BlasGemm(product);
  IsBetterTurned(product) ? TurnedGemm(product) : PackedGemm(product);
}

// Only op(a) has its zeros skipped. And reading it hides behind the arithmetic, but packing op(b) does not,
// so that should be the narrow one.
bool CpuDevice::IsBetterTurned(const Product& p) const {
  if (!p.op_a || p.op_b || p.depth < cpu::kMaxDepth) return false;
  if (2 * p.c.rows() <= p.c.cols() && p.c.rows() <= 2 * cpu::kStripRows) return true;
  if (!skips_zeros() || std::min(p.c.rows(), p.c.cols()) < cpu::kSparseCols) return false;
  return cpu::ShareOfZeros(p.b) > cpu::ShareOfZeros(p.a) + cpu::kPartlySparseShare;
}

void CpuDevice::VectorGemm(const Product& p) {
  const MatrixView a = scratch_.Reshape(*this, 1, p.depth);
  for (int first = 0; first < p.depth; first += cpu::kMaxDepth) {
    cpu::ForPieces(p.a, kPlain, {0, 1}, Range{0, p.depth}.Within(first, cpu::kMaxDepth),
                   [&](ConstMatrixView piece, Range, Range k) { a.Cols(k.begin, k.size()).CopyFrom(piece); });
  }
  const Partition cols(p.c.cols(), std::max(cpu::kLeastVectorProduct / p.depth, 16), 4);
  Run(cols.count, [&](int task, int) {
    const Range some = cols[task];
    kernels_.multiply_vector(p.alpha, a.data(), p.b.blocks()[0].view.Rows(some.begin, some.size()), p.beta,
                             p.c.data() + some.begin);
  });
}

// c' = alpha b' a + beta c', for some rows of c at a time. The sums are the same.
void CpuDevice::TurnedGemm(const Product& p) {
  const Partition rows(p.c.rows(), 2 * cpu::kTileCols, kernels_.panel_width), cols(p.c.cols(), 64, 64);
  for (int i = 0; i < rows.count; ++i) {
    const MatrixView c = p.c.Rows(rows[i].begin, rows[i].size());
    const MatrixView turned = column_map_.Reshape(*this, c.cols(), c.rows());
    const auto transpose = [&](bool back) {
      RunInShares(cols.count, 1, 1, [&](Range task, int) {
        const Range some = cols[task.begin];
        const MatrixView plain = c.Cols(some.begin, some.size()),
                         other = turned.Rows(some.begin, some.size());
        back ? kernels_.transpose(other, plain) : kernels_.transpose(plain, other);
      });
    };
    if (p.beta != 0) transpose(false);
    PackedGemm(p.Turned(rows[i].begin, turned));
    transpose(true);
  }
}

void CpuDevice::BlasGemm(const Product& p) {
  constexpr int kTileRows = 384, kTileCols = 768;
  const Partition rows(p.c.rows(), kTileRows, cpu::kRowUnit), cols(p.c.cols(), kTileCols, 16);
  Run(rows.count * cols.count, [&](int task, int) {
    const Range tile_r = rows[task % rows.count], tile_c = cols[task / rows.count];
    // The products that begin the sum apply beta, so they go first.
    for (const bool beginning : {true, false}) {
      cpu::ForPieces(p.a, p.op_a, tile_r, {0, p.depth}, [&](ConstMatrixView a, Range r, Range a_k) {
        cpu::ForPieces(p.b, p.op_b, a_k, tile_c, [&](ConstMatrixView b, Range k, Range c) {
          if ((k.begin == 0) != beginning) return;
          const int skipped = k.begin - a_k.begin;
          jebena::Gemm(p.alpha, p.op_a ? a.Rows(skipped, k.size()) : a.Cols(skipped, k.size()), p.op_a, b,
                       p.op_b, beginning ? p.beta : 1, cpu::Window(p.c, r, c));
        });
      });
    }
  });
}

}  // namespace jebena
