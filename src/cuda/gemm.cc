// Products of block matrices. cuBLAS takes plain ones, so an operand is either gathered into one, or
// multiplied block by block. The shapes say which costs less.
#include <set>

#include "cuda/cuda_device.h"
#include "cuda/gather.h"

namespace jebena::gpu {
namespace {

struct Range {
  int size() const { return end - begin; }
  Range Within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  int begin, end;
};

// The tensor cores are slow on others.
bool IsAligned(ConstMatrixView view) {
  const size_t offset = reinterpret_cast<uintptr_t>(view.data()) / sizeof(float) | view.stride();
  return offset % Cublas::kAlignment == 0 || view.cols() == 1;
}

// An operand is seen along two axes: the depth, and the `outer` one that it shares with c.
class Operand {
 public:
  struct Piece {
    ConstMatrixView view;
    Range outer, depth;
  };

  Operand(const BlockMatrix& matrix, bool rows_are_depth)
      : matrix_(matrix), rows_are_depth_(rows_are_depth) {}

  int64_t floats() const { return int64_t{matrix_.rows()} * matrix_.cols(); }
  bool IsWorthGathering(GpuMath math, int64_t floats_of_c, int64_t floats_of_other) const {
    // Costs are in floats that are read and written. A further product takes about as long as these.
    constexpr int64_t kCall = 1 << 20;
    std::set<int> depths, outers;
    for (const Block& block : matrix_.blocks()) {
      if (!block.picks.empty() || (math != GpuMath::kFp32 && !IsAligned(block.view))) return true;
      depths.insert(rows_are_depth_ ? block.row : block.col);
      outers.insert(rows_are_depth_ ? block.col : block.row);
    }
    return floats() <= (std::ssize(depths) - 1) * floats_of_c +
                           (std::ssize(outers) - 1) * floats_of_other / 2 +
                           (std::ssize(matrix_.blocks()) - 1) * kCall;
  }

  // Lowers the step along this operand's rows, so that what is gathered at a time stays small.
  void Gather(int& outer_step, int& depth_step) {
    const auto rows = static_cast<int>(std::max<int64_t>(CudaDevice::kMostPackedFloats / matrix_.cols(), 1));
    int& step = rows_are_depth_ ? depth_step : outer_step;
    step = std::min(step, rows);
    gathers_ = true;
  }

  // Valid until the next call.
  std::vector<Piece> Pieces(Queue& queue, Range outer, Range depth) {
    const Range rows = rows_are_depth_ ? depth : outer, cols = rows_are_depth_ ? outer : depth;
    std::vector<Piece> pieces;
    std::vector<Block> blocks;
    gathered_ = {};
    if (gathers_) {
      gathered_ = MatrixBuffer<float>(queue, rows.size(), cols.size(), Cublas::kAlignment);
      pieces.push_back({gathered_.view(), outer, depth});
    }
    for (const Block& block : matrix_.blocks()) {
      const Range r = rows.Within({block.row, block.row + block.rows()});
      const Range c = cols.Within({block.col, block.col + block.view.cols()});
      if (r.size() <= 0 || c.size() <= 0) continue;
      ConstMatrixView view = block.view.Cols(c.begin - block.col, c.size());
      if (block.picks.empty()) view = view.Rows(r.begin - block.row, r.size());
      if (!gathers_) {
        pieces.push_back({view, rows_are_depth_ ? c : r, rows_are_depth_ ? r : c});
        continue;
      }
      blocks.push_back(
          {view, r.begin - rows.begin, c.begin - cols.begin,
           block.picks.empty() ? block.picks : block.picks.subspan(r.begin - block.row, r.size())});
    }
    gpu::Gather(queue, blocks, gathered_.view());
    return pieces;
  }

  ConstMatrixView AtDepth(const Piece& piece, Range depth) const {
    const int first = depth.begin - piece.depth.begin;
    return rows_are_depth_ ? piece.view.Rows(first, depth.size()) : piece.view.Cols(first, depth.size());
  }

 private:
  const BlockMatrix& matrix_;
  bool rows_are_depth_, gathers_ = false;
  MatrixBuffer<float> gathered_;
};

std::vector<Range> Slabs(int total, int step) {
  std::vector<Range> slabs;
  for (int first = 0; first < total; first = slabs.back().end)
    slabs.push_back({first, first + std::min(step, total - first)});
  return slabs;
}

}  // namespace

void CudaDevice::RunGemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                         Transpose op_b, float beta, MatrixView c) {
  const int depth = op_a ? a.rows() : a.cols();
  JEBENA_CHECK(c.rows() == (op_a ? a.cols() : a.rows()) && c.cols() == (op_b ? b.rows() : b.cols()));
  JEBENA_CHECK(depth == (op_b ? b.cols() : b.rows()) && depth > 0 && !c.empty());
  Operand left(a, op_a), right(b, !op_b);
  const int64_t floats = int64_t{c.rows()} * c.cols();
  int row_step = c.rows(), col_step = c.cols(), depth_step = depth;
  if (left.IsWorthGathering(math_, floats, right.floats())) left.Gather(row_step, depth_step);
  if (right.IsWorthGathering(math_, floats, left.floats())) right.Gather(col_step, depth_step);
  // A weight gradient has the bias as an odd column.
  const bool by_way_of_copy = math_ != GpuMath::kFp32 && !IsAligned(c);
  if (by_way_of_copy) row_step = std::min<int>(row_step, std::max<int64_t>(kMostResultFloats / col_step, 1));

  using Pieces = std::vector<Operand::Piece>;
  const auto multiply = [&](const Pieces& lefts, const Pieces& rights, Range rows, Range cols, Range slab,
                            float first_beta, MatrixView target) {
    // The products that begin the sum apply beta, so they go first.
    for (const bool beginning : {true, false}) {
      for (size_t i = 0; i < lefts.size() * rights.size(); ++i) {
        const Operand::Piece &x = lefts[i / rights.size()], &y = rights[i % rights.size()];
        const Range k = x.depth.Within(y.depth);
        if (k.size() <= 0 || (k.begin == slab.begin) != beginning) continue;
        cublas_.Multiply(alpha, left.AtDepth(x, k), op_a, right.AtDepth(y, k), op_b,
                         beginning ? first_beta : 1,
                         target.Rows(x.outer.begin - rows.begin, x.outer.size())
                             .Cols(y.outer.begin - cols.begin, y.outer.size()));
      }
    }
  };
  for (const Range k : Slabs(depth, depth_step)) {
    for (const Range cols : Slabs(c.cols(), col_step)) {
      const Pieces rights = right.Pieces(queue_, cols, k);
      for (const Range rows : Slabs(c.rows(), row_step)) {
        const Pieces lefts = left.Pieces(queue_, rows, k);
        const MatrixView part = c.Rows(rows.begin, rows.size()).Cols(cols.begin, cols.size());
        const float kept = k.begin == 0 ? beta : 1;
        if (!by_way_of_copy) {
          multiply(lefts, rights, rows, cols, k, kept, part);
          continue;
        }
        const MatrixBuffer<float> copy(queue_, rows.size(), cols.size(), Cublas::kAlignment);
        multiply(lefts, rights, rows, cols, k, 0, copy.view());
        Add(1, copy.view(), kept, part);
      }
    }
  }
}

}  // namespace jebena::gpu
