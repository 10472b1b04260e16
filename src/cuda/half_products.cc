#include "cuda/half_products.h"

#include "cuda/cublas.h"
#include "cuda/gather.h"
#include "cuda/kernels/products.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

bool IsPaired(ConstMatrixView view, int first_col = 0) {
  return (reinterpret_cast<uintptr_t>(view.data()) / sizeof(float) + first_col) % 2 == 0 &&
         view.stride() % 2 == 0;
}

bool HasFewBlocks(const BlockMatrix& x) { return x.blocks().size() <= BlockSources::kMost; }

class SentBlocks {
 public:
  SentBlocks(Queue& queue, const BlockMatrix& x) {
    for (const Block& block : x.blocks()) {
      const int i = sources_.count++;
      picks_[i] = queue.Send(block.picks);
      sources_.sources[i] = {OnDevice(block.view),           *picks_[i], block.row, block.col, block.rows(),
                             IsPaired(block.view, block.col)};
    }
  }

  const BlockSources& operator*() const { return sources_; }

 private:
  BlockSources sources_{};
  Buffer<int> picks_[BlockSources::kMost];
};

// Large tiles read half as much. Where there are too few tiles to fill a GPU, the depth is cut too.
struct Tiling {
  static constexpr int kSmall = 64, kLarge = 128;

  Tiling(int rows, int cols, int depth) {
    constexpr int kMultiprocessors = kFullGpu / kBlockThreads, kLeastPart = 256, kDepthUnit = 64;
    const int most_parts = std::max(depth / kLeastPart, 1);
    const auto tiles_of = [&](int size) { return int64_t{Pieces(rows, size)} * Pieces(cols, size); };
    const bool is_large = std::min(rows, cols) > kSmall && tiles_of(kLarge) * most_parts >= kMultiprocessors;
    side = is_large ? kLarge : kSmall;
    tiles = static_cast<int>(tiles_of(side));
    const int wanted = std::clamp((is_large ? 1 : 2) * kMultiprocessors / tiles, 1, most_parts);
    part_depth = Pieces(Pieces(depth, wanted), kDepthUnit) * kDepthUnit;
    parts = Pieces(depth, part_depth);
  }

  int side, tiles, parts, part_depth;
};

template <int kSide>
void LaunchTiles(Queue& queue, dim3 grid, Transpose op_a, Transpose op_b, const ProductArguments& arguments) {
  if (op_a) return queue.Launch(grid, kTile, TileProduct<kSide, true, false>{arguments});
  if (op_b) return queue.Launch(grid, kTile, TileProduct<kSide, false, true>{arguments});
  queue.Launch(grid, kTile, TileProduct<kSide, false, false>{arguments});
}

}  // namespace

MatrixBuffer<Half> RoundedCopy(Queue& queue, const BlockMatrix& x) {
  MatrixBuffer<Half> halves(queue, Cublas::Padded(x.rows()), Cublas::Padded(x.cols()));
  const MatrixBuffer<float> plain(queue, HasFewBlocks(x) ? 0 : x.rows(), x.cols(), Cublas::kAlignment);
  if (!HasFewBlocks(x)) Gather(queue, x.blocks(), plain.view());
  const SentBlocks sent(queue, HasFewBlocks(x) ? x : plain.view());
  queue.Launch(Pieces((*halves).rows(), RoundBlocks::kRows) * Pieces((*halves).cols(), RoundBlocks::kCols),
               kTile, RoundBlocks{*sent, *halves});
  return halves;
}

bool IsFasterInPlace(const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
                     ConstMatrixView c) {
  if ((op_a && op_b) || !HasFewBlocks(a) || !HasFewBlocks(b)) return false;
  // In microseconds of an H100.
  constexpr double kOwnProducts = 60e6, kLibraryProducts = 300e6, kRoundedFloats = 0.4e6, kMoreLaunches = 8;
  const double depth = op_a ? a.rows() : a.cols(), products = depth * c.rows() * c.cols();
  return products / kOwnProducts <
         products / kLibraryProducts + depth * (c.rows() + c.cols()) / kRoundedFloats + kMoreLaunches;
}

void MultiplyInPlace(Queue& queue, float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                     Transpose op_b, float beta, MatrixView c) {
  const int depth = op_a ? a.rows() : a.cols();
  const Tiling tiling(c.rows(), c.cols(), depth);
  const bool in_parts = tiling.parts > 1;
  const MatrixBuffer<float> parts(queue, in_parts ? tiling.parts * c.rows() : 0, c.cols(), 2);
  const MatrixView target = in_parts ? parts.view() : c;
  const SentBlocks left(queue, a), right(queue, b);
  const ProductArguments arguments{*left,
                                   *right,
                                   OnDevice(target),
                                   c.rows(),
                                   depth,
                                   tiling.part_depth,
                                   alpha,
                                   in_parts ? 0 : beta,
                                   IsPaired(target)};
  const auto launch =
      tiling.side == Tiling::kLarge ? LaunchTiles<Tiling::kLarge> : LaunchTiles<Tiling::kSmall>;
  launch(queue, dim3(tiling.tiles, tiling.parts), op_a, op_b, arguments);
  if (in_parts) ForElements(queue, c, AddParts{*parts, beta, OnDevice(c)});
}

}  // namespace jebena::gpu
