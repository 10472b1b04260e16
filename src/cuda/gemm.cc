// Products of block matrices. cuBLAS takes plain ones, so an operand is either gathered into one, or
// multiplied block by block, which passes over c once for each block along the depth. The shapes say which
// moves less memory.
#include <set>

#include "cuda/cuda_device.h"
#include "cuda/kernels/elements.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

struct Range {
  int size() const { return end - begin; }
  Range Within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  int begin, end;
};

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
  int PassesOverC() const {
    std::set<int> starts;
    for (const Block& block : matrix_.blocks()) starts.insert(rows_are_depth_ ? block.row : block.col);
    return static_cast<int>(starts.size());
  }
  bool MustBeGathered(GpuMath math) const {
    return std::ranges::any_of(matrix_.blocks(), [&](const Block& block) {
      const size_t offset =
          reinterpret_cast<uintptr_t>(block.view.data()) / sizeof(float) | block.view.stride();
      const bool misaligned = offset % Cublas::kAlignment != 0 && block.view.cols() > 1;
      return !block.picks.empty() || (math != GpuMath::kFp32 && misaligned);
    });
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
      const Buffer<int> picks = block.picks.empty()
                                    ? Buffer<int>()
                                    : queue.Send(block.picks.subspan(r.begin - block.row, r.size()));
      const MatrixView place =
          gathered_.view().Rows(r.begin - rows.begin, r.size()).Cols(c.begin - cols.begin, c.size());
      ForElements(queue, place, PickRows{OnDevice(view), *picks, OnDevice(place)});
    }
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

void CudaDevice::Gemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
                      float beta, MatrixView c) {
  const int depth = op_a ? a.rows() : a.cols();
  JEBENA_CHECK(c.rows() == (op_a ? a.cols() : a.rows()) && c.cols() == (op_b ? b.rows() : b.cols()));
  JEBENA_CHECK(depth == (op_b ? b.cols() : b.rows()) && depth > 0 && !c.empty());
  Operand left(a, op_a), right(b, !op_b);
  const int64_t pass = int64_t{c.rows()} * c.cols();
  const bool gathers_left = left.MustBeGathered(math_) || left.floats() <= (left.PassesOverC() - 1) * pass;
  const int passes = gathers_left ? 1 : left.PassesOverC();
  int row_step = c.rows(), col_step = c.cols(), depth_step = depth;
  if (gathers_left) left.Gather(row_step, depth_step);
  if (right.MustBeGathered(math_) || right.floats() <= (right.PassesOverC() - passes) * pass)
    right.Gather(col_step, depth_step);

  const auto multiply = [&](const Operand::Piece& x, const Operand::Piece& y, bool beginning) {
    const Range k = x.depth.Within(y.depth);
    if (k.size() <= 0 || (k.begin == 0) != beginning) return;
    cublas_.Multiply(alpha, left.AtDepth(x, k), op_a, right.AtDepth(y, k), op_b, beginning ? beta : 1,
                     c.Rows(x.outer.begin, x.outer.size()).Cols(y.outer.begin, y.outer.size()));
  };
  for (const Range k : Slabs(depth, depth_step)) {
    for (const Range cols : Slabs(c.cols(), col_step)) {
      const std::vector<Operand::Piece> rights = right.Pieces(queue_, cols, k);
      for (const Range rows : Slabs(c.rows(), row_step)) {
        const std::vector<Operand::Piece> lefts = left.Pieces(queue_, rows, k);
        // The products that begin the sum apply beta, so they go first.
        for (const bool beginning : {true, false}) {
          for (size_t i = 0; i < lefts.size() * rights.size(); ++i)
            multiply(lefts[i / rights.size()], rights[i % rights.size()], beginning);
        }
      }
    }
  }
}

}  // namespace jebena::gpu
