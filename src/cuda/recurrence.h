// Runs the steps of one pass of an LSTM or MDLSTM; kernels/recurrence.h has the terms.
//
// Where a step's cells alone fill a GPU, its product is large enough for cuBLAS. A smaller step takes little
// longer than its launches, so it gets only one, in which several threads share each cell's products.
#pragma once

#include "cuda/cublas.h"
#include "cuda/half_products.h"
#include "cuda/kernels/recurrence.h"
#include "cuda/launch.h"

namespace jebena::gpu {

template <class Cells>
class Recurrence {
 public:
  // No step has more than `most_rows` in a group.
  Recurrence(Queue& queue, const Cublas& cublas, ConstMatrixView parameters, int groups, int most_rows)
      : queue_(queue), cublas_(cublas) {
    const int units = parameters.cols() / Cells::kSides;
    shape_ = {groups, units, Cells::kBackward ? parameters.rows() / groups : units};
    fused_ = int64_t{groups} * most_rows * units < kFullGpu;
    const int run = fused_ ? Quad::kSize : 1, cols = Cells::kSides * Cells::kSums * shape_.padded_units();
    weights_ = MatrixBuffer<float>(queue, groups * Pieces(shape_.depth, run), cols * run);
    ForElements(queue, weights_.view(),
                PackRecurrent{shape_, Cells::kSums, run, Cells::kBackward, OnDevice(parameters), *weights_});
    if (!fused_) products_ = MatrixBuffer<float>(queue, groups * most_rows, cols);
    // Each step reads all weights, and wide ones stay in the cache only as halves.
    if (!fused_ && groups == 1 && cublas.takes_halves())
      halves_ = RoundedCopy(queue, std::exchange(weights_, {}).view());
  }

  // `last` has the first group's values in the last step; those of the others follow at `group_step` rows.
  void Step(int rows, const Cells& cells, ConstMatrixView last, int group_step = 0) const {
    JEBENA_CHECK(last.cols() == shape_.depth);
    if (rows == 0) return;
    const ConstMatrixView weights = weights_.view();
    if (fused_) {
      const int cols = weights.cols() / Quad::kSize;
      const auto quads = DeviceView<const Quad>::AtAddress(reinterpret_cast<const Quad*>(weights.data()),
                                                           weights.rows(), cols, cols);
      const In groups = OnDevice(last).Rows(0, (shape_.groups - 1) * group_step + last.rows());
      queue_.Launch(dim3(Pieces(rows, kStepRows), Pieces(shape_.units, kStepUnits), shape_.groups),
                    dim3(kWarp, FusedStep<Cells>::kWarps),
                    FusedStep<Cells>{cells, shape_, rows, group_step, groups, quads});
      return;
    }
    const MatrixView products = products_.view().Rows(0, last.rows());
    if (halves_.view().empty()) {
      cublas_.Multiply(1, last, kPlain, weights.Rows(0, shape_.depth), kPlain, 0, products,
                       {shape_.groups, int64_t{group_step} * last.stride(),
                        int64_t{shape_.depth} * weights.cols(), int64_t{last.rows()} * weights.cols()});
    } else if (!last.empty()) {
      cublas_.Multiply(1, RoundedCopy(queue_, last).view().Rows(0, last.rows()), kPlain, halves_.view(),
                       kPlain, 0, products);
    }
    ForElements(queue_, shape_.groups * rows, shape_.units,
                AfterProduct<Cells>{cells, rows, last.rows(), shape_.padded_units(), *products_});
  }

 private:
  Queue& queue_;
  const Cublas& cublas_;
  RecurrenceShape shape_{};
  bool fused_ = false;
  MatrixBuffer<float> weights_, products_;
  MatrixBuffer<Half> halves_;  // In place of the weights.
};

}  // namespace jebena::gpu
