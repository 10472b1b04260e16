#include "device/cpu/factor.h"

namespace jebena::cpu {
namespace {

void Gather(const BlockMatrix& matrix, Range rows, Range cols, MatrixView tile) {
  for (const Block& block : matrix.blocks()) {
    const Range r = rows.Within(block.row, block.rows()), c = cols.Within(block.col, block.view.cols());
    if (r.size() <= 0 || c.size() <= 0) continue;
    const ConstMatrixView view = block.view.Cols(c.begin - block.col, c.size());
    const auto for_rows = [&](const auto& copy) {
      float* to = tile.RowData(r.begin - rows.begin) + (c.begin - cols.begin);
      for (int row = r.begin - block.row; row < r.end - block.row; ++row, to += tile.stride()) {
        const int pick = block.picks.empty() ? row : block.picks[row];
        copy(pick == kNoRow ? kZeros : view.RowData(pick), to);
      }
    };
    c.size() == 1 ? for_rows([](const float* from, float* to) { *to = *from; })
                  : for_rows([&](const float* from, float* to) { std::copy_n(from, c.size(), to); });
  }
}

// As ForPieces of the plain matrix, but a scattered one comes in tiles that last only for the call.
template <class Use>
void ForPiecesToPack(const BlockMatrix& matrix, Range rows, Range cols, const Use& use) {
  if (!IsScattered(matrix)) return ForPieces(matrix, kPlain, rows, cols, use);
  JEBENA_CHECK(cols.size() <= std::ssize(kZeros));
  alignas(64) float floats[4 * std::size(kZeros)];
  const int at_once = static_cast<int>(std::size(floats)) / cols.size() / 2 * 2;
  for (int row = rows.begin; row < rows.end; row += at_once) {
    const Range some = rows.Within(row, at_once);
    const MatrixView tile(floats, some.size(), cols.size(), cols.size());
    Gather(matrix, some, cols, tile);
    use(tile, some, cols);
  }
}

// A line is a row of op(a) or a column of op(b). In these two, `matrix` has its lines as rows, or as columns.

void PackAlong(const Multiplier& multiplier, const BlockMatrix& matrix, Range lines, Range depth,
               float* words) {
  ForPiecesToPack(matrix, lines, depth, [&](ConstMatrixView piece, Range some, Range k) {
    multiplier.pack_along(piece, k.begin - depth.begin,
                          words + ptrdiff_t{kStripStride} * (some.begin - lines.begin), kStripStride);
  });
  if (const int filling = multiplier.Words(depth.size()) * multiplier.terms - depth.size(); filling > 0)
    multiplier.pack_along({kZeros, lines.size(), filling, 0}, depth.size(), words, kStripStride);
}

void PackAcross(const Multiplier& multiplier, const BlockMatrix& matrix, Range lines, Range depth,
                const Panels& panels) {
  ForPiecesToPack(matrix, depth, lines, [&](ConstMatrixView piece, Range k, Range some) {
    multiplier.pack_across(piece, k.begin - depth.begin, some.begin - lines.begin, panels);
  });
  const int filling = multiplier.Words(depth.size()) * multiplier.terms - depth.size();
  for (int done = 0; filling > 0 && done < lines.size(); done += kTileCols)
    multiplier.pack_across({kZeros, filling, std::min(kTileCols, lines.size() - done), 0}, depth.size(), done,
                           panels);
}

}  // namespace

bool IsScattered(const BlockMatrix& matrix) {
  constexpr int kNarrow = 16, kWide = 128;
  const Block& block = matrix.blocks()[0];
  if (block.picks.size() < 8 || block.view.cols() > kWide) return false;
  const auto middle = block.picks.subspan(block.picks.size() / 2, 4);
  return block.view.cols() < kNarrow || std::ranges::adjacent_find(middle, [](int a, int b) {
                                          return b == a + 1 && a != kNoRow;
                                        }) == middle.end();
}

void PackStrip(const Multiplier& multiplier, const BlockMatrix& a, Transpose op, Range rows, Range depth,
               float* strip) {
  op ? PackAcross(multiplier, a, rows, depth, {strip, kTransposedStripStride, 0})
     : PackAlong(multiplier, a, rows, depth, strip);
}

// A transposed b is made into words a few columns at a time, which are turned while they are in the L1 cache.
void PackPanels(const Kernels& kernels, const Multiplier& multiplier, const BlockMatrix& b, Transpose op,
                Range depth, Range cols, float* panels) {
  constexpr int kMostLines = 16;
  const int words = multiplier.Words(depth.size()), at_once = std::min(kMostLines, kernels.panel_width);
  const Panels target{panels, kernels.panel_width, ptrdiff_t{words} * kernels.panel_width};
  if (!op) return PackAcross(multiplier, b, cols, depth, target);
  alignas(64) float lines[kMostLines * kStripStride];
  for (int col = 0; col < cols.size(); col += at_once) {
    const Range some = cols.Within(cols.begin + col, at_once);
    PackAlong(multiplier, b, some, depth, lines);
    kernels.transpose({lines, some.size(), words, kStripStride},
                      {target.At(0, col), words, some.size(), target.width});
  }
}

void Factor::Pack(ConstMatrixView b, Transpose op) const {
  for (int slice = 0; slice < slices_.count; ++slice)
    PackPanels(kernels_, multiplier_, b, op, slices_[slice], {0, op ? b.rows() : b.cols()},
               Slice(slice).data());
}

void Factor::Multiply(ConstMatrixView a, Transpose op, float beta, MatrixView c, float* strip) const {
  for (int row = 0; row < c.rows(); row += kStripRows) {
    const Range rows = Range{0, c.rows()}.Within(row, kStripRows);
    for (int slice = 0; slice < slices_.count; ++slice) {
      PackStrip(multiplier_, a, op, rows, slices_[slice], strip);
      MultiplySlice(slice, strip, op, slice == 0 ? beta : 1, c.Rows(row, rows.size()));
    }
  }
}

}  // namespace jebena::cpu
