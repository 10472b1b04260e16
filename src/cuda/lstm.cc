// The LSTM's recurrence: a product and a launch of cells for each time step.
#include "cuda/cuda_device.h"
#include "cuda/kernels/cells.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

// The rows at another step of the sequences that it shares with this one.
MatrixView SharedRows(const LstmPass& pass, int step, int other, MatrixView matrix) {
  if (other < 0 || other >= std::ssize(pass.steps)) return matrix.Rows(0, 0);
  return matrix.Rows(pass.steps[other].first,
                     std::min(pass.steps[step].sequences, pass.steps[other].sequences));
}

// Among the parameters their rows are not aligned, and every step reads them.
MatrixBuffer<float> AlignedCopy(Queue& queue, Device& device, ConstMatrixView weights) {
  MatrixBuffer<float> copy(queue, weights.rows(), weights.cols(), Cublas::kAlignment);
  device.Add(1, weights, 0, copy.view());
  return copy;
}

}  // namespace

void CudaDevice::Lstm(const LstmPass& pass, MatrixView h) {
  const MatrixBuffer<float> recurrent = AlignedCopy(queue_, *this, pass.recurrent);
  for (int step = 0; step < std::ssize(pass.steps); ++step) {
    const auto now = [&](MatrixView matrix) { return SharedRows(pass, step, step, matrix); };
    const MatrixView before = SharedRows(pass, step, step - 1, h);
    cublas_.Multiply(1, before, kPlain, recurrent.view(), kTransposed, 1,
                     now(pass.gates).Rows(0, before.rows()));
    ForElements(queue_, now(h),
                LstmCells{OnDevice(SharedRows(pass, step, step - 1, pass.cells)), OnDevice(now(pass.gates)),
                          OnDevice(now(pass.cells)), OnDevice(now(h))});
  }
}

void CudaDevice::LstmBackward(const LstmPass& pass, MatrixView dh) {
  const MatrixBuffer<float> recurrent = AlignedCopy(queue_, *this, pass.recurrent);
  const MatrixBuffer<float> carry(queue_, std::max(pass.steps.front().sequences, pass.steps.back().sequences),
                                  dh.cols());
  for (int step = static_cast<int>(pass.steps.size()) - 1; step >= 0; --step) {
    const auto now = [&](MatrixView matrix) { return SharedRows(pass, step, step, matrix); };
    const MatrixView after = SharedRows(pass, step, step + 1, pass.gates);
    cublas_.Multiply(1, after, kPlain, recurrent.view(), kPlain, 1, now(dh).Rows(0, after.rows()));
    ForElements(
        queue_, now(dh),
        LstmCellsBackward{OnDevice(SharedRows(pass, step, step - 1, pass.cells)), OnDevice(now(pass.cells)),
                          OnDevice(now(dh)), after.rows(), OnDevice(now(pass.gates)), *carry});
  }
}

}  // namespace jebena::gpu
