#include "cuda/gather.h"

#include "cuda/cuda_device.h"
#include "cuda/kernels/gather.h"
#include "cuda/launch.h"

namespace jebena::gpu {

void Gather(Queue& queue, std::span<const Block> blocks, MatrixView y, int phase, int step) {
  const Buffer<int> sent_phase = queue.Send(&phase, step > 1 ? 1 : 0);
  while (!blocks.empty()) {
    GatherBlocks kernel{.sources = {}, .count = 0, .step = step, .phase = *sent_phase, .y = OnDevice(y)};
    Buffer<int> picks[GatherBlocks::kBlocks];
    int tiles = 0;
    for (; kernel.count < GatherBlocks::kBlocks && !blocks.empty(); blocks = blocks.subspan(1)) {
      const Block& block = blocks.front();
      picks[kernel.count] = queue.Send(block.picks);
      kernel.sources[kernel.count] = {
          OnDevice(block.view), *picks[kernel.count], block.row, block.col, block.rows(), tiles};
      ++kernel.count;
      tiles +=
          Pieces(Pieces(block.rows(), step), GatherBlocks::kRowsAtOnce) * Pieces(block.view.cols(), kWarp);
    }
    if (tiles > 0) queue.Launch(tiles, kTile, kernel);
  }
}

// A copy has one shape and address for all phases, and makes each use of it a single call.
void CudaDevice::Sample(const BlockMatrix& x, int phase, int step,
                        FunctionRef<void(const BlockMatrix&)> use) {
  const int rows = Pieces(x.rows(), step);
  if (step == 1 || int64_t{rows} * x.cols() > kMostPackedFloats) return Device::Sample(x, phase, step, use);
  const MatrixBuffer<float> sample(queue_, rows, x.cols(), Cublas::kAlignment);
  if (x.rows() % step != 0) Fill(0, sample.view().Rows(rows - 1, 1));
  Gather(queue_, x.blocks(), sample.view(), phase, step);
  use(sample.view());
}

}  // namespace jebena::gpu
