// The MDLSTM on the CPU. A task sweeps one band of images in one direction, and waits for no other. Each has
// its own gradient of the weights, and those are added in the order of the bands.
#include <array>

#include "device/cpu/cpu_device.h"

namespace jebena {
namespace {

constexpr int kScanDirections = DiagonalScan::kDirections;
// Diagonals of this length fill the tiles of the product, and leave several bands for the threads.
constexpr int kBandHeight = 48;

// Hands out matrices whose rows start on cache lines, with the spare rows that a tile may read past the end.
// Without memory, it only measures.
class Shelf {
 public:
  explicit Shelf(float* memory = nullptr) : memory_(memory) {}

  MatrixView Take(int rows, int cols) {
    constexpr int kLine = 16, kSpareRows = 8;
    const int stride = (cpu::Pieces(cols, kLine) | 1) * kLine;
    const size_t start = std::exchange(floats_, floats_ + static_cast<size_t>(rows + kSpareRows) * stride);
    return {memory_ == nullptr ? nullptr : memory_ + start, rows, cols, stride};
  }
  size_t floats() const { return floats_; }

 private:
  float* memory_;
  size_t floats_ = 0;
};

// The scan of a pass, and its scratch space.
class MdlstmTasks {
 public:
  MdlstmTasks(const MdlstmPass& pass, ConstMatrixView x, bool backward, int panel_width, int workers)
      : pass_(pass),
        scan_(*pass.grid, kBandHeight),
        x_(x),
        backward_(backward),
        width_(panel_width),
        sweeps_(workers) {
    JEBENA_CHECK(pass.state.rows() == kScanDirections * x.rows() && x.rows() == scan_.rows.cols());
    JEBENA_CHECK(pass.state.cols() == MdlstmPass::StateCols(x.cols(), pass.dim()));
  }

  int count() const { return kScanDirections * static_cast<int>(scan_.bands.size()); }
  ConstMatrixView Weights(int direction) const { return pass_.parameters.Rows(direction * gates_, gates_); }
  float* Panels(int direction) const { return panels_.RowData(direction); }
  MatrixView Gradient(int task) const { return gradients_.Rows(task * gates_, gates_); }

  void Arrange(Device& device, DeviceMatrix& scratch) {
    constexpr int kCols = 1024;
    Shelf measure;
    TakeAll(measure);
    Shelf shelf(scratch.Reshape(device, static_cast<int>(measure.floats() / kCols + 1), kCols).data());
    TakeAll(shelf);
    std::ranges::fill(zeros_.Row(0), 0);
  }

  cpu::MdlstmSweep Sweep(int task, int worker, ConstMatrixView dy = {}) const {
    const int direction = task % kScanDirections;
    cpu::MdlstmSweep sweep = sweeps_[worker];
    sweep.scan = &scan_;
    sweep.band = scan_.bands[task / kScanDirections];
    sweep.rows = scan_.rows.RowData(direction);
    sweep.dim = pass_.dim();
    sweep.x = x_;
    sweep.dy = dy;
    sweep.panels = Panels(direction);
    sweep.state = State(direction);
    sweep.zeros = zeros_.data();
    if (backward_) sweep.gradient = Gradient(task);
    return sweep;
  }

  // result = factor times the sum over the directions of some columns of the state.
  void AddDirections(Device& ops, float factor, int first_col, MatrixView result) const {
    std::array<Block, kScanDirections> terms;
    std::array<float, kScanDirections> factors;
    factors.fill(factor);
    for (int direction = 0; direction < kScanDirections; ++direction)
      terms[direction] = {State(direction).Cols(first_col, result.cols()), 0, 0, scan_.places.Row(direction)};
    const Target target{result};
    ops.Combine({factors.data(), 1, kScanDirections}, terms, {&target, 1});
  }

 private:
  MatrixView State(int direction) const { return pass_.state.Rows(direction * x_.rows(), x_.rows()); }

  void TakeAll(Shelf& shelf) {
    const int inputs = pass_.parameters.cols(), longest = scan_.longest;
    const int depth = backward_ ? gates_ : inputs, cols = backward_ ? inputs : gates_;
    const int panel_floats = cpu::Pieces(cols, width_) * width_ * depth;
    panels_ = {shelf.Take(kScanDirections * (panel_floats / width_), width_).data(), kScanDirections,
               panel_floats};
    zeros_ = shelf.Take(1, pass_.state.cols());
    if (backward_) gradients_ = shelf.Take(count() * gates_, inputs);
    for (cpu::MdlstmSweep& sweep : sweeps_) {
      sweep.inputs = shelf.Take(longest + (backward_ ? cpu::MdlstmSweep::kHeldRows : 0), inputs);
      if (!backward_) continue;
      sweep.gates = shelf.Take(sweep.inputs.rows(), gates_);
      sweep.input_gradients = shelf.Take(longest, inputs);
      sweep.carries = shelf.Take(2 * (longest + 1), 2 * pass_.dim());
    }
  }

  const MdlstmPass& pass_;
  DiagonalScan scan_;
  ConstMatrixView x_;
  bool backward_;
  int width_, gates_ = MdlstmPass::kGates * pass_.dim();
  MatrixView panels_, zeros_, gradients_;
  std::vector<cpu::MdlstmSweep> sweeps_;  // By worker, with only its own matrices.
};

}  // namespace

void CpuDevice::Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) {
  const int width = kernels_.panel_width;
  MdlstmTasks tasks(pass, x, /*backward=*/false, width, pool_.size());
  tasks.Arrange(*this, scratch_);
  Run(kScanDirections, [&](int direction, int) {
    const ConstMatrixView weights = tasks.Weights(direction);
    for (int col = 0; col < weights.rows(); col += width) {
      const int cols = std::min(width, weights.rows() - col);
      kernels_.transpose(weights.Rows(col, cols), {tasks.Panels(direction) + ptrdiff_t{col} * weights.cols(),
                                                   weights.cols(), cols, width});
    }
  });
  Run(tasks.count(), [&](int task, int worker) { kernels_.sweep_mdlstm(tasks.Sweep(task, worker)); });
  tasks.AddDirections(*this, 1.0F / kScanDirections, (MdlstmPass::kGates + 1) * pass.dim(), y);
}

void CpuDevice::MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                               MatrixView gradient) {
  const int width = kernels_.panel_width, gates = gradient.rows() / kScanDirections;
  MdlstmTasks tasks(pass, x, /*backward=*/true, width, pool_.size());
  tasks.Arrange(*this, scratch_);
  Run(kScanDirections, [&](int direction, int) {
    kernels_.fp32.pack_across(tasks.Weights(direction), 0, 0,
                              {tasks.Panels(direction), width, ptrdiff_t{gates} * width});
  });
  Run(tasks.count(),
      [&](int task, int worker) { kernels_.sweep_mdlstm_backward(tasks.Sweep(task, worker, dy)); });
  Run(kScanDirections, [&](int direction, int) {
    for (int task = direction; task < tasks.count(); task += kScanDirections)
      kernels_.add(1, tasks.Gradient(task), task == direction ? 0 : 1,
                   gradient.Rows(direction * gates, gates));
  });
  if (!dx.empty()) tasks.AddDirections(*this, 1, 0, dx);
}

}  // namespace jebena
