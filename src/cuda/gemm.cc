// Products of block matrices. cuBLAS takes plain ones, so an operand is either gathered into one, or
// multiplied block by block. The shapes say which costs less. half_products.h has those in bf16.
#include "cuda/cuda_device.h"
#include "cuda/gather.h"
#include "cuda/half_products.h"
#include "cuda/slabs.h"
#include "cuda/stored.h"

namespace jebena::gpu {
namespace {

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
    int64_t depths = 0, outers = 0;
    for (const Block& block : matrix_.blocks()) {
      if (!block.picks.empty() || (math != GpuMath::kFp32 && !IsAligned(block.view))) return true;
      (rows_are_depth_ ? depths : outers) += block.col == 0 && block.row > 0;
      (rows_are_depth_ ? outers : depths) += block.row == 0 && block.col > 0;
    }
    return floats() <=
           depths * floats_of_c + outers * floats_of_other / 2 + (std::ssize(matrix_.blocks()) - 1) * kCall;
  }

  // Lowers the step along this operand's rows, so that what is gathered at a time stays small.
  void Gather(int& outer_step, int& depth_step) {
    const auto rows = static_cast<int>(std::max<int64_t>(kMostPackedFloats / matrix_.cols(), 1));
    int& step = rows_are_depth_ ? depth_step : outer_step;
    step = std::min(step, rows);
    gathers_ = true;
  }

  // Valid until the next call.
  std::vector<Piece> Pieces(Queue& queue, Range outer, Range depth) {
    const auto [rows, cols] = AsStored(outer, depth);
    const std::vector<Block> blocks = Window(matrix_, rows, cols);
    gathered_ = {};
    if (gathers_) {
      gathered_ = MatrixBuffer<float>(queue, rows.size(), cols.size(), Cublas::kAlignment);
      gpu::Gather(queue, blocks, gathered_.view());
      return {{gathered_.view(), outer, depth}};
    }
    std::vector<Piece> pieces;
    for (const Block& block : blocks) {
      const int row = rows.begin + block.row, col = cols.begin + block.col;
      const auto [own_outer, own_depth] = AsStored({row, row + block.rows()}, {col, col + block.view.cols()});
      pieces.push_back({block.view, own_outer, own_depth});
    }
    return pieces;
  }

  ConstMatrixView AtDepth(const Piece& piece, Range depth) const {
    const int first = depth.begin - piece.depth.begin;
    return rows_are_depth_ ? piece.view.Rows(first, depth.size()) : piece.view.Cols(first, depth.size());
  }

 private:
  // Or the other way.
  std::pair<Range, Range> AsStored(Range outer, Range depth) const {
    return rows_are_depth_ ? std::pair(depth, outer) : std::pair(outer, depth);
  }

  const BlockMatrix& matrix_;
  bool rows_are_depth_, gathers_ = false;
  MatrixBuffer<float> gathered_;
};

// How far the matrices of a batch lie apart, if they are plain, alike and evenly spaced.
std::optional<int64_t> Spacing(std::span<const GemmOperands> batch, const auto& matrix_of) {
  std::vector<ConstMatrixView> views;
  for (const GemmOperands& operands : batch) {
    const BlockMatrix matrix = matrix_of(operands);
    if (matrix.blocks().size() > 1 || !matrix.blocks()[0].picks.empty()) return std::nullopt;
    views.push_back(matrix.blocks()[0].view);
  }
  const int64_t step = views[1].data() - views[0].data();
  const auto form = [](ConstMatrixView view) { return std::tuple(view.rows(), view.cols(), view.stride()); };
  for (size_t i = 1; i < views.size(); ++i) {
    if (form(views[i]) != form(views[0]) || views[i].data() - views[i - 1].data() != step)
      return std::nullopt;
  }
  return step >= 0 ? std::optional(step) : std::nullopt;
}

}  // namespace

int64_t CudaDevice::halves_from() const { return cublas_.takes_halves() ? kLeastForCublas : kNoHalves; }

void CudaDevice::Round(ConstMatrixView x, View<Half> y) {
  CheckSameShape(x, y);
  JEBENA_CHECK(y.stride() == y.cols());
  RoundInto(queue_, x, WithMargins(y));
}

// The heads of attention are such a batch. Their results lie side by side, and do not overlap.
void CudaDevice::RunGemmBatch(Transpose op_a, Transpose op_b, float beta,
                              std::span<const GemmOperands> batch) {
  if (batch.size() > 1) {
    const auto a = Spacing(batch, std::mem_fn(&GemmOperands::a)),
               b = Spacing(batch, std::mem_fn(&GemmOperands::b)),
               c = Spacing(batch, std::mem_fn(&GemmOperands::c));
    if (a && b && c) {
      return cublas_.Multiply(1, batch[0].a.blocks()[0].view, op_a, batch[0].b.blocks()[0].view, op_b, beta,
                              batch[0].c, {static_cast<int>(batch.size()), *a, *b, *c});
    }
  }
  Device::RunGemmBatch(op_a, op_b, beta, batch);
}

void CudaDevice::RunGemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                         Transpose op_b, float beta, StoredView c) {
  const int depth = op_a ? a.rows() : a.cols();
  JEBENA_CHECK(c.rows() == (op_a ? a.cols() : a.rows()) && c.cols() == (op_b ? b.rows() : b.cols()));
  JEBENA_CHECK(depth == (op_b ? b.cols() : b.rows()) && depth > 0 && !c.empty());
  if (cublas_.takes_halves()) return MultiplyInHalves(queue_, cublas_, {alpha, a, op_a, b, op_b, beta, c});
  JEBENA_CHECK(!a.is_rounded() && !b.is_rounded() && !c.is_rounded());
  Operand left(a, op_a), right(b, !op_b);
  const int64_t floats = int64_t{c.rows()} * c.cols();
  int row_step = c.rows(), col_step = c.cols(), depth_step = depth;
  const GpuMath math = cublas_.math;
  if (left.IsWorthGathering(math, floats, right.floats())) left.Gather(row_step, depth_step);
  if (right.IsWorthGathering(math, floats, left.floats())) right.Gather(col_step, depth_step);
  // A weight gradient has the bias as an odd column.
  const bool by_way_of_copy = math != GpuMath::kFp32 && !IsAligned(c);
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
        const MatrixView part = c.Rows(rows.begin, rows.size()).Cols(cols.begin, cols.size());
        const MatrixBuffer<float> copy(queue_, by_way_of_copy ? rows.size() : 0, cols.size(),
                                       Cublas::kAlignment);
        const float kept = k.begin == 0 ? beta : 1;
        multiply(left.Pieces(queue_, rows, k), rights, rows, cols, k, by_way_of_copy ? 0 : kept,
                 by_way_of_copy ? copy.view() : part);
        if (by_way_of_copy) Add(1, copy.view(), kept, part);
      }
    }
  }
}

}  // namespace jebena::gpu
