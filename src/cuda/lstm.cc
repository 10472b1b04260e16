// The LSTM's recurrence, one time step after the other.
#include "cuda/cuda_device.h"
#include "cuda/kernels/cells.h"
#include "cuda/kernels/peephole.h"
#include "cuda/kernels/rows.h"
#include "cuda/recurrence.h"

namespace jebena::gpu {
namespace {

// The rows at another step of the sequences that it shares with this one.
MatrixView SharedRows(const LstmPass& pass, int step, int other, MatrixView matrix) {
  if (other < 0 || other >= std::ssize(pass.steps)) return matrix.Rows(0, 0);
  return matrix.Rows(pass.steps[other].first,
                     std::min(pass.steps[step].sequences, pass.steps[other].sequences));
}

int MostSequences(const LstmPass& pass) {
  return std::max(pass.steps.front().sequences, pass.steps.back().sequences);
}

}  // namespace

void CudaDevice::Lstm(const LstmPass& pass, MatrixView h) {
  const Recurrence<LstmCells> recurrence(queue_, cublas_, pass.recurrent, 1, MostSequences(pass));
  for (int step = pass.given_steps; step < std::ssize(pass.steps); ++step) {
    const auto now = [&](MatrixView matrix) { return OnDevice(SharedRows(pass, step, step, matrix)); };
    const auto before = [&](MatrixView matrix) { return SharedRows(pass, step, step - 1, matrix); };
    recurrence.Step(pass.steps[step].sequences,
                    {OnDevice(before(pass.cells)), now(pass.gates), now(pass.cells), now(h)}, before(h));
  }
}

void CudaDevice::LstmBackward(const LstmPass& pass, MatrixView dh) {
  const Recurrence<LstmCellsBackward> recurrence(queue_, cublas_, pass.recurrent, 1, MostSequences(pass));
  const MatrixBuffer<float> carry(queue_, MostSequences(pass), dh.cols());
  for (int step = static_cast<int>(pass.steps.size()) - 1; step >= 0; --step) {
    const auto now = [&](MatrixView matrix) { return OnDevice(SharedRows(pass, step, step, matrix)); };
    const MatrixView before = SharedRows(pass, step, step - 1, pass.cells),
                     after = SharedRows(pass, step, step + 1, pass.gates);
    recurrence.Step(pass.steps[step].sequences,
                    {OnDevice(before), now(pass.cells), now(dh), after.rows(), now(pass.gates), *carry},
                    after);
  }
}

void CudaDevice::PeepholeCells(const PeepholeStep& step, bool backward) {
  ForElements(queue_, step.cells,
              PeepholeCell{backward, step.kept_share, step.cell_scale, OnDevice(step.peepholes),
                           OnDevice(step.repair), OnDevice(step.previous), OnDevice(step.masks),
                           OnDevice(step.gates), OnDevice(step.cells), OnDevice(step.output)});
}

void CudaDevice::LimitRows(float longest, ConstMatrixView zeroed_above, MatrixView x) {
  ForRows(queue_, x.rows(), RowLimit{longest, OnDevice(zeroed_above), OnDevice(x)});
}

}  // namespace jebena::gpu
