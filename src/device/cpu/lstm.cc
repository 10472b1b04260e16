// The LSTM's recurrence on the CPU. Each time step multiplies a few rows by the same weights, so those are
// packed once for the whole pass. A task owns a few panels of units: their products, and then their
// cells. A thread takes a run of neighbouring tasks, with its own copy of the rows, so that what it fetches
// ahead is what it will use.
#include "device/cpu/cpu_device.h"
#include "device/cpu/factor.h"

namespace jebena {
namespace {

// Products of changing rows with fixed weights, `width` columns at a time.
class StationaryProduct {
 public:
  StationaryProduct(const cpu::Kernels& kernels, const cpu::Multiplier& multiplier, int depth, int width)
      : kernels_(kernels), multiplier_(multiplier), depth_(depth), width_(width) {}

  int packed_floats() const { return cpu::Factor::Floats(multiplier_, depth_, width_); }
  int StripsFor(int rows) const { return cpu::Pieces(rows, cpu::kStripRows) * slices_.count; }
  cpu::Factor At(float* packed) const { return {kernels_, multiplier_, depth_, width_, packed}; }

  void LoadRows(ConstMatrixView rows, MatrixView strips) const {
    ForStrips(rows.rows(), [&](int strip, cpu::Range some, int slice) {
      cpu::PackStrip(multiplier_, rows, kPlain, some, slices_[slice], strips.RowData(strip));
    });
  }

  // The weights are too many for the cache, so each slice fetches the one that follows it in `panels`.
  void AddProduct(ConstMatrixView strips, MatrixView panels, int panel, MatrixView sum,
                  std::vector<const float*>& ahead) const {
    const cpu::Factor weights = At(panels.RowData(panel));
    const float* end = panels.RowData(panels.rows());
    ForStrips(sum.rows(), [&](int strip, cpu::Range some, int slice) {
      const int floats = static_cast<int>(weights.Slice(slice).size());
      const float* next = weights.Slice(slice).data() + floats;
      ahead.clear();
      if (some.begin == 0 && floats <= end - next) cpu::AddAhead({next, 1, floats}, ahead);
      weights.MultiplySlice(slice, strips.RowData(strip), kPlain, 1, sum.Rows(some.begin, some.size()),
                            ahead);
    });
  }

 private:
  template <class Use>
  void ForStrips(int rows, const Use& use) const {
    for (int row = 0, strip = 0; row < rows; row += cpu::kStripRows) {
      for (int slice = 0; slice < slices_.count; ++slice)
        use(strip++, cpu::Range{0, rows}.Within(row, cpu::kStripRows), slice);
    }
  }

  const cpu::Kernels& kernels_;
  const cpu::Multiplier& multiplier_;
  int depth_, width_;
  cpu::Partition slices_ = cpu::SlicesOf(depth_, multiplier_);
};

// Of a task. Rows that have come into the L1 cache should meet several panels, if the threads still get even
// shares.
int TaskWidth(int dim, int panel_width, int threads) {
  constexpr int kMostUnits = 64;
  const int share = cpu::Pieces(cpu::Pieces(dim, panel_width), threads);
  int panels = std::max(kMostUnits / panel_width, 1);
  while (share % panels != 0) --panels;
  return panels * panel_width;
}

// The units that one task owns.
struct Units {
  Units(int task, int width, int total) : first(task * width), count(std::min(width, total - first)) {}

  int first, count;
};

// The sequences that go on from one step to another.
int Shared(StepRows a, StepRows b) { return std::min(a.sequences, b.sequences); }

StepRows StepOrNone(const LstmPass& pass, int step) {
  return step >= 0 && step < std::ssize(pass.steps) ? pass.steps[step] : StepRows{0, 0};
}

cpu::LstmRow RowOf(const LstmPass& pass, int step, int sequence, Units units, MatrixView output) {
  const StepRows before = StepOrNone(pass, step - 1);
  const int row = pass.steps[step].first + sequence;
  return {.units = units.count,
          .gate_step = pass.cells.cols(),
          .gates = &pass.gates(row, units.first),
          .previous_cells =
              sequence < before.sequences ? &pass.cells(before.first + sequence, units.first) : nullptr,
          .cells = &pass.cells(row, units.first),
          .output = &output(row, units.first)};
}

int MostSequences(const LstmPass& pass) {
  return std::max(pass.steps.front().sequences, pass.steps.back().sequences);
}

}  // namespace

void CpuDevice::Lstm(const LstmPass& pass, MatrixView h) {
  constexpr int kGates = 4;
  const int dim = h.cols(), width = TaskWidth(dim, kernels_.panel_width, pool_.size()),
            tasks = cpu::Pieces(dim, width);
  const StationaryProduct product(kernels_, multiplier(), dim, width);
  const MatrixView panels = scratch_.Reshape(*this, tasks * kGates, product.packed_floats());
  const int runs = std::min(pool_.size(), tasks), run_strips = product.StripsFor(MostSequences(pass));
  const MatrixView all_strips = step_strips_.Reshape(*this, runs * run_strips, cpu::kStripFloats);
  Run(panels.rows(), [&](int panel, int) {
    const Units units(panel / kGates, width, dim);
    product.At(panels.RowData(panel))
        .Pack(pass.recurrent.Rows(panel % kGates * dim + units.first, units.count), kTransposed);
  });
  for (int step = pass.given_steps; step < std::ssize(pass.steps); ++step) {
    const StepRows now = pass.steps[step], before = StepOrNone(pass, step - 1);
    const MatrixView gates = pass.gates.Rows(now.first, Shared(now, before));
    Run(runs, [&](int run, int worker) {
      const MatrixView strips = all_strips.Rows(run * run_strips, run_strips);
      product.LoadRows(h.Rows(before.first, gates.rows()), strips);
      for (int task = tasks * run / runs; task < tasks * (run + 1) / runs; ++task) {
        const Units units(task, width, dim);
        for (int gate = 0; gate < kGates; ++gate) {
          product.AddProduct(strips, panels, task * kGates + gate,
                             gates.Cols(gate * dim + units.first, units.count), ahead_[worker].starts);
        }
        for (int n = 0; n < now.sequences; ++n) kernels_.lstm_cells(RowOf(pass, step, n, units, h));
      }
    });
  }
}

void CpuDevice::LstmBackward(const LstmPass& pass, MatrixView dh) {
  const int dim = dh.cols(), width = TaskWidth(dim, kernels_.panel_width, pool_.size()),
            tasks = cpu::Pieces(dim, width);
  const StationaryProduct product(kernels_, multiplier(), pass.gates.cols(), width);
  const MatrixView panels = scratch_.Reshape(*this, tasks, product.packed_floats());
  const int runs = std::min(pool_.size(), tasks), run_strips = product.StripsFor(MostSequences(pass));
  const MatrixView all_strips = step_strips_.Reshape(*this, runs * run_strips, cpu::kStripFloats);
  const MatrixView carry = column_map_.Reshape(*this, MostSequences(pass), dim);
  Fill(0, carry);
  Run(tasks, [&](int task, int) {
    const Units units(task, width, dim);
    product.At(panels.RowData(task)).Pack(pass.recurrent.Cols(units.first, units.count), kPlain);
  });
  for (int step = static_cast<int>(pass.steps.size()) - 1; step >= 0; --step) {
    const StepRows now = pass.steps[step], after = StepOrNone(pass, step + 1);
    const MatrixView gradient = dh.Rows(now.first, Shared(now, after));
    Run(runs, [&](int run, int worker) {
      const MatrixView strips = all_strips.Rows(run * run_strips, run_strips);
      product.LoadRows(pass.gates.Rows(after.first, gradient.rows()), strips);
      for (int task = tasks * run / runs; task < tasks * (run + 1) / runs; ++task) {
        const Units units(task, width, dim);
        product.AddProduct(strips, panels, task, gradient.Cols(units.first, units.count),
                           ahead_[worker].starts);
        for (int n = 0; n < now.sequences; ++n)
          kernels_.lstm_cells_backward(RowOf(pass, step, n, units, dh), &carry(n, units.first));
      }
    });
  }
}

void CpuDevice::PeepholeCells(const PeepholeStep& step, bool backward) {
  const auto cells = backward ? kernels_.peephole_cells_backward : kernels_.peephole_cells;
  ForTiles(step.gates, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) cells(step, r);
  });
}

void CpuDevice::LimitRows(float longest, ConstMatrixView zeroed_above, MatrixView x) {
  ForTiles(x, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const MatrixView row = x.Rows(r, 1);
      const auto length = static_cast<float>(std::sqrt(kernels_.sum_squares(row)));
      const bool is_zeroed = length > zeroed_above(r, 0);
      if (is_zeroed || length > longest) kernels_.add(is_zeroed ? 0 : longest / length, row, 0, row);
    }
  });
}

}  // namespace jebena
