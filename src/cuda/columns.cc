// The operations that sum down columns, or over a whole matrix.
#include "cuda/kernels/columns.h"

#include "cuda/cuda_device.h"
#include "cuda/kernels/rows.h"
#include "cuda/stored.h"

namespace jebena::gpu {
namespace {

ColumnNorm NormOf(const Activation& activation) {
  const auto row = [&](int r) { return OnDevice(activation.columns.Rows(r, 1)); };
  return {activation.norm != Activation::kNoNorm,
          activation.epsilon,
          activation.target_rms,
          row(Activation::kMean),
          row(Activation::kVariance),
          row(Activation::kActiveShare),
          row(Activation::kRepair)};
}

}  // namespace

void CudaDevice::Activate(const Activation& activation, ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  JEBENA_CHECK(x.cols() == activation.columns.cols());
  const Buffer<ColumnMap> maps(queue_, x.cols());
  const int measured = activation.measure ? x.rows() : 0;
  SumColumns(queue_, measured, x.cols(), MomentTerms{activation.rectify, OnDevice(x)},
             MakeForwardMap{NormOf(activation), measured, *maps});
  const auto map = [&](int first, int rows, ConstMatrixView bypass) {
    ForElements(queue_, rows, x.cols(),
                MapColumns{activation.rectify, *maps, OnDevice(x.Rows(first, rows)), OnDevice(bypass),
                           activation.bypass_scale, OnDevice(y.Rows(first, rows))});
  };
  if (activation.bypass.empty()) map(0, x.rows(), {});
  for (const Block& block : activation.bypass) map(block.row, block.view.rows(), block.view);
}

void CudaDevice::ActivateBackward(const Activation& activation, ConstMatrixView x, ConstMatrixView dy,
                                  MatrixView dx) {
  CheckSameShape(x, dy, dx);
  const Buffer<ColumnMap> maps(queue_, x.cols());
  const int measured = activation.norm == Activation::kBatchMoments ? x.rows() : 0;
  SumColumns(queue_, measured, x.cols(), GradientTerms{activation.rectify, OnDevice(x), OnDevice(dy)},
             MakeBackwardMap{NormOf(activation), measured, *maps});
  ForElements(queue_, x,
              MapColumnsBackward{activation.rectify, *maps, OnDevice(x), OnDevice(dy), OnDevice(dx)});
}

void CudaDevice::SumColumnSquares(ConstMatrixView x, double* sums) {
  const MatrixBuffer<float> parts =
      SumInSlabs(queue_, x.rows(), x.cols(), SquareTerms{OnDevice(x)}, Purpose::kResult);
  queue_.Fetch(parts.values(), [sums, cols = x.cols()](std::span<const float> host) {
    std::fill_n(sums, cols, 0);
    for (; !host.empty(); host = host.subspan(cols))
      std::transform(sums, sums + cols, host.begin(), sums, std::plus());
  });
}

void CudaDevice::ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) {
  CheckSameShape(x, dy);
  const MatrixBuffer<double> sums(queue_, GradientTerms::kKinds, x.cols());
  SumColumns(queue_, x.rows(), x.cols(), GradientTerms{false, OnDevice(x), OnDevice(dy)},
             KeepSums<double>{*sums});
  ForRows(queue_, gradient.cols(), FoldGainGradient{*sums, OnDevice(gradient)});
}

void CudaDevice::LayerNorm(float epsilon, ConstMatrixView parameters, ConstMatrixView x, StoredView y,
                           MatrixView kept) {
  CheckSameShape(x, y);
  ForRows(queue_, x.rows(),
          RowLayerNorm{epsilon, OnDevice(parameters), OnDevice(x), ToWrite(queue_, y), OnDevice(kept)});
}

void CudaDevice::LayerNormBackward(float /*epsilon*/, ConstMatrixView parameters, ConstMatrixView x,
                                   MatrixView kept, MatrixView dy, MatrixView dx, MatrixView gradient) {
  CheckSameShape(x, dy, dx);
  SumColumns(queue_, x.rows(), gradient.empty() ? 0 : x.cols(),
             LayerNormTerms{OnDevice(x), OnDevice(kept), OnDevice(dy)}, KeepSums<float>{OnDevice(gradient)});
  ForRows(
      queue_, x.rows(),
      RowLayerNormBackward{OnDevice(parameters), OnDevice(x), OnDevice(kept), OnDevice(dy), OnDevice(dx)});
}

void CudaDevice::SumSquares(const BlockMatrix& x, double* sum) {
  const auto parts_of = [](const Block& block) { return PartsOfSum(block.view.rows(), block.view.cols()); };
  int count = 0;
  for (const Block& block : x.blocks()) count += parts_of(block);
  const Buffer<double> parts(queue_, count, Purpose::kResult);
  for (int first = 0; const Block& block : x.blocks()) {
    SumToParts(queue_, block.view.rows(), block.view.cols(), SquareTerm{OnDevice(block.view)},
               (*parts).Part(first, parts_of(block)));
    first += parts_of(block);
  }
  FetchSum(queue_, *parts, sum);
}

void CudaDevice::OrthonormalResidual(float scale, MatrixView p, MatrixView factor) {
  JEBENA_CHECK(p.rows() == p.cols());
  queue_.Launch(1, kTile, SubtractTarget{scale, OnDevice(p), OnDevice(factor)});
}

}  // namespace jebena::gpu
