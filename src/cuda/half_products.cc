#include "cuda/half_products.h"

#include "cuda/gather.h"
#include "cuda/kernels/elements.h"
#include "cuda/kernels/products.h"
#include "cuda/launch.h"
#include "cuda/slabs.h"
#include "cuda/stored.h"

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

// Where there are too few tiles to fill a GPU, the depth is cut too.
void MultiplyInPlace(Queue& queue, const Product& p) {
  constexpr int kWantedBlocks = 2 * kFullGpu / kBlockThreads, kLeastPart = 256;
  const int tiles = Pieces(p.c.rows(), kProductSide) * Pieces(p.c.cols(), kProductSide);
  const int wanted_parts = std::max(std::min(kWantedBlocks / tiles, p.depth() / kLeastPart), 1);
  const int part_depth = Pieces(Pieces(p.depth(), wanted_parts), kProductSide) * kProductSide;
  const dim3 grid(tiles, Pieces(p.depth(), part_depth));
  const bool in_parts = grid.y > 1;
  const MatrixBuffer<float> parts(queue, in_parts ? static_cast<int>(grid.y) * p.c.rows() : 0, p.c.cols(), 2);
  const MatrixView target = in_parts ? parts.view() : MatrixView(p.c);
  const SentBlocks left(queue, p.a), right(queue, p.b);
  const ProductArguments arguments{*left,      *right,  OnDevice(target),      p.c.rows(),      p.depth(),
                                   part_depth, p.alpha, in_parts ? 0 : p.beta, IsPaired(target)};
  p.op_a   ? queue.Launch(grid, kTile, TileProduct<true, false>{arguments})
  : p.op_b ? queue.Launch(grid, kTile, TileProduct<false, true>{arguments})
           : queue.Launch(grid, kTile, TileProduct<false, false>{arguments});
  if (in_parts) ForElements(queue, p.c, AddParts{*parts, p.beta, OnDevice(p.c)});
}

// One side of a product, in equal slabs of a padded size.
struct Axis {
  int step() const { return HalfLayout::Padded(Pieces(total, slabs)); }

  int total;
  bool stays_whole = false;
  int slabs = 1;
};

// Cuts the longer of the two, as far as it may be cut, until a slab of both is within the limit.
void CutToFit(Axis& a, Axis& b, int64_t limit) {
  while (int64_t{a.step()} * b.step() > limit) ++(a.step() > b.step() || b.stays_whole ? a : b).slabs;
}

class RoundedOperand {
 public:
  RoundedOperand(Queue& queue, const BlockMatrix& x, bool rows_are_depth)
      : queue_(queue), x_(x), rows_are_depth_(rows_are_depth) {}

  // An operand of many blocks is gathered as floats first, so it takes three times the room.
  int64_t most_halves() const {
    return x_.is_rounded() ? INT64_MAX : 2 * kMostPackedFloats / (HasFewBlocks(x_) ? 1 : 3);
  }
  // Valid until the next call.
  View<const Half> Slab(Range outer, Range depth) {
    const auto window = rows_are_depth_ ? std::pair(depth, outer) : std::pair(outer, depth);
    if (x_.is_rounded()) {
      const auto [rows, cols] = window;
      return WithMargins(x_.halves())
          .Rows(rows.begin, HalfLayout::Padded(rows.size()))
          .Cols(cols.begin, HalfLayout::Padded(cols.size()));
    }
    if (std::exchange(last_, window) == window) return halves_.view();
    const std::vector<Block> blocks = Window(x_, window.first, window.second);
    halves_ = {};
    halves_ = RoundedCopy(queue_, {window.first.size(), window.second.size(), blocks});
    return halves_.view();
  }

 private:
  Queue& queue_;
  BlockMatrix x_;
  bool rows_are_depth_;
  std::pair<Range, Range> last_ = {};
  MatrixBuffer<Half> halves_;
};

// The result is padded wherever a row of an operand is, and then goes by way of a copy. So does a weight
// gradient, whose bias is an odd column.
void MultiplyCopies(Queue& queue, const Cublas& cublas, const Product& p) {
  const auto height = [&](int rows) { return p.op_a ? HalfLayout::Padded(rows) : rows; };
  const bool by_way_of_copy =
      !IsAligned(p.c) || HalfLayout::Padded(p.c.cols()) != p.c.cols() || height(p.c.rows()) != p.c.rows();
  JEBENA_CHECK(!p.c.is_rounded() || (!by_way_of_copy && p.beta == 0));
  RoundedOperand left(queue, p.a, p.op_a), right(queue, p.b, !p.op_b);
  // Halves cannot take a sum in parts.
  Axis down{p.c.rows()}, across{p.c.cols()}, deep{p.depth(), p.c.is_rounded()};
  if (by_way_of_copy) CutToFit(down, across, kMostResultFloats);
  CutToFit(down, deep, left.most_halves());
  CutToFit(across, deep, right.most_halves());
  for (const Range cols : Slabs(across.total, across.step())) {
    for (const Range rows : Slabs(down.total, down.step())) {
      const auto part_of = [&](auto c) {
        return StoredView(c.Rows(rows.begin, rows.size()).Cols(cols.begin, cols.size()));
      };
      const StoredView part = p.c.is_rounded() ? part_of(p.c.halves) : part_of(p.c);
      const MatrixBuffer<float> copy(queue, by_way_of_copy ? height(rows.size()) : 0,
                                     HalfLayout::Padded(cols.size()));
      const StoredView target = by_way_of_copy ? StoredView(copy.view()) : part;
      for (const Range k : Slabs(deep.total, deep.step())) {
        const View<const Half> a = left.Slab(rows, k), b = right.Slab(cols, k);
        cublas.Multiply(p.alpha, p.op_a ? a : a.Rows(0, rows.size()), p.op_a, b, p.op_b,
                        k.begin > 0      ? 1
                        : by_way_of_copy ? 0
                                         : p.beta,
                        target);
      }
      if (by_way_of_copy) ForElements(queue, part, AddScaled{{{1, p.beta}, {}}, *copy, OnDevice(part)});
    }
  }
}

}  // namespace

void RoundInto(Queue& queue, const BlockMatrix& x, View<Half> halves) {
  const MatrixBuffer<float> plain(queue, HasFewBlocks(x) ? 0 : x.rows(), x.cols(), Cublas::kAlignment);
  if (!HasFewBlocks(x)) Gather(queue, x.blocks(), plain.view());
  const SentBlocks sent(queue, HasFewBlocks(x) ? x : plain.view());
  queue.Launch(Pieces(halves.rows(), RoundBlocks::kRows) * Pieces(halves.cols(), RoundBlocks::kCols), kTile,
               RoundBlocks{*sent, OnDevice(halves)});
}

MatrixBuffer<Half> RoundedCopy(Queue& queue, const BlockMatrix& x) {
  MatrixBuffer<Half> halves(queue, HalfLayout::Padded(x.rows()), HalfLayout::Padded(x.cols()));
  RoundInto(queue, x, halves.view());
  return halves;
}

void MultiplyInHalves(Queue& queue, const Cublas& cublas, const Product& p) {
  const auto is_plain = [](const BlockMatrix& x) { return HasFewBlocks(x) && !x.is_rounded(); };
  const bool is_small = 1.0 * p.depth() * p.c.rows() * p.c.cols() < kLeastForCublas;
  if (is_small && !(p.op_a && p.op_b) && is_plain(p.a) && is_plain(p.b) && !p.c.is_rounded())
    return MultiplyInPlace(queue, p);
  FillMargins(queue, p.c);
  MultiplyCopies(queue, cublas, p);
}

}  // namespace jebena::gpu
