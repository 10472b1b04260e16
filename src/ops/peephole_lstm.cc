// Only what depends on the frame before goes step by step. The input's share of the gates, the rest of the
// projection and the parameters' gradients are products over all frames.
#include "ops/peephole_lstm.h"

namespace jebena {
namespace {

constexpr int kGates = PeepholeStep::kGates, kSquashes = PeepholeStep::kSquashes,
              kPeepholes = PeepholeStep::kPeepholes;
using Drop = PeepholeLstm::Dropout;

// Hands out the parts of a pass's memory, or only counts them.
class Allotter {
 public:
  explicit Allotter(MatrixView kept = {}, float* temporary = nullptr) : kept_(kept), temporary_(temporary) {}

  MatrixView Kept(int cols) {
    kept_cols += cols;
    return kept_.empty() || cols == 0 ? MatrixView() : kept_.Cols(kept_cols - cols, cols);
  }
  MatrixView Temporary(int rows, int cols) {
    constexpr size_t kAlignment = 16;
    const size_t offset =
        std::exchange(floats, floats + (static_cast<size_t>(rows) * cols / kAlignment + 1) * kAlignment);
    return temporary_ == nullptr ? MatrixView() : MatrixView(temporary_ + offset, rows, cols);
  }

  int kept_cols = 0;
  size_t floats = 0;

 private:
  MatrixView kept_;
  float* temporary_;
};

struct LstmMemory {
  LstmMemory(const PeepholeLstm& lstm, const Shape& shape, Allotter& allotter) {
    const bool trains = shape.has_gradient;
    const int cells = lstm.cells, states = cells + lstm.recurrent;
    gates = allotter.Kept(kSquashes * cells);
    state = allotter.Kept(states), previous = allotter.Kept(states);
    m = allotter.Kept(lstm.projection ? cells : 0);
    const bool drops = trains && lstm.dropout.kind != Drop::kTestMode && lstm.dropout.proportion > 0;
    masks = allotter.Kept(drops ? kPeepholes * cells : 0);
    peepholes = allotter.Temporary(kPeepholes, cells);
    per_unit = allotter.Temporary(2, kSquashes * cells);
    if (!trains) return;
    per_frame = allotter.Temporary(shape.rows(), kPeepholes);
    by_state = allotter.Temporary(shape.rows(), states);
    by_m = allotter.Temporary(static_cast<int>(shape.heights.size()), cells);
    identity = allotter.Temporary(kPeepholes, kPeepholes);
  }

  MatrixView gates, state, previous, m, masks;  // `state` is [c r], and `previous` that of the frame before.
  MatrixView peepholes, per_unit, per_frame, by_state, by_m, identity;
};

// The frames in the order of the recurrence.
struct LstmSchedule {
  struct Step {
    MatrixView Of(MatrixView all) const { return all.empty() ? all : all.Rows(first, sequences); }
    // The rows of the sequences that had the frame before: here, and there.
    MatrixView Heirs(MatrixView all) const { return all.Rows(first, inherited); }
    MatrixView Before(MatrixView all) const { return all.Rows(first_before, inherited); }

    int time, first, sequences, first_before = 0, inherited = 0;
  };

  LstmSchedule(const Pass& p, const PeepholeLstm& lstm)
      : per_frame(p.y.rows(), kPeepholes),
        sums(2, kSquashes * lstm.cells),
        repair(1, sums.cols()),
        identity(kPeepholes, kPeepholes) {
    for (const auto& [time, first, sequences] : p.shape.layout.Slots()) {
      Step& step = steps.emplace_back(Step{time, first, sequences});
      if (const auto before = p.shape.layout.From(time + lstm.delay))
        step.first_before = before->first_row, step.inherited = std::min(sequences, before->sequences);
    }
    std::ranges::sort(steps, {}, [&](const Step& step) { return lstm.delay < 0 ? step.time : -step.time; });
    for (int i = 0; i < kPeepholes; ++i) identity(i, i) = 1;
  }

  std::vector<Step> steps;
  Matrix per_frame, sums, repair, identity;  // On the host.
};

class PeepholeLstmOp final : public Op {
 public:
  PeepholeLstmOp(PeepholeLstm lstm, int64_t key) : lstm_(std::move(lstm)), key_(key) {}

  const char* name() const override { return "PeepholeLstm"; }
  TimeMap time_map() const override { return {.reach = TimeMap::kRecurrent, .delay = lstm_.delay}; }

  Needs NeedsAt(const Site& site) const override {
    const int rows = site.output.rows(), depth = site.inputs[0]->cols + lstm_.recurrent + 1;
    Allotter allotter;
    const LstmMemory counted(lstm_, site.output, allotter);
    return {.keeps_inputs = site.learns,
            .kept_rows = rows,
            .kept_cols = allotter.kept_cols,
            .temporary = allotter.floats,
            .ones = rows,
            .products =
                int64_t{rows} * lstm_.cells * (kGates * depth + (lstm_.projection ? site.output.cols : 0))};
  }

  void Forward(Pass& p) const override {
    Device& device = p.device;
    LstmSchedule& schedule = p.State<LstmSchedule>(lstm_);
    const LstmMemory memory = Begin(p, p.temporary);
    const int inputs = p.x.cols(), cells = lstm_.cells, recurrent = lstm_.recurrent,
              fresh = p.y.rows() - p.given_frames;
    if (!memory.masks.empty()) DrawMasks(p, schedule, memory);
    const ConstMatrixView ones = p.ones.Rows(0, p.y.rows());
    ForGates(p, memory.gates, [&](const Pass::Weights& w, MatrixView z) {
      device.Gemm(1, ones, kPlain, w.values.Cols(inputs + recurrent, 1), kTransposed, 0, z);
      device.Gemm(1, p.x, kPlain, w.values.Cols(0, inputs), kTransposed, 1, z);
    });
    device.Fill(0, memory.previous.Rows(p.given_frames, fresh));
    for (const LstmSchedule::Step& step : std::span(schedule.steps).subspan(p.given_frames)) {
      if (step.inherited > 0) {
        for (const auto& cut : lstm_.truncations) {
          device.Add(cut.scale, step.Before(memory.state).Cols(cut.first_col, cut.cols), 0,
                     step.Heirs(memory.previous).Cols(cut.first_col, cut.cols));
        }
        ForGates(p, step.Heirs(memory.gates), [&](const Pass::Weights& w, MatrixView z) {
          device.Gemm(1, R(step.Heirs(memory.previous)), kPlain, w.values.Cols(inputs, recurrent),
                      kTransposed, 1, z);
        });
      }
      const MatrixView r = R(step.Of(memory.state)), m = lstm_.projection ? step.Of(memory.m) : r;
      device.PeepholeCells(CellsAt(step, memory, step.Of(memory.state).Cols(0, cells), m), false);
      if (lstm_.projection) Project(p, m, 0, r);
    }
    Recompute(p);
    if (p.mode != Mode::kTraining) return;
    device.ScaleColumnsGradient(memory.gates, memory.gates, memory.per_unit);
    device.Download(memory.per_unit, schedule.sums);
  }

  void Recompute(Pass& p) const override {
    Allotter allotter(p.kept);
    const LstmMemory memory(lstm_, p.shape, allotter);
    p.device.Add(1, R(memory.state), 0, p.y.Cols(0, lstm_.recurrent));
    if (const int rest = p.y.cols() - lstm_.recurrent; rest > 0)
      Project(p, memory.m, lstm_.recurrent, p.y.Cols(lstm_.recurrent, rest));
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    Device& device = p.device;
    LstmSchedule& schedule = p.State<LstmSchedule>(lstm_);
    const LstmMemory memory = Begin(p, p.backward_temporary);
    const int inputs = p.x.cols(), cells = lstm_.cells, recurrent = lstm_.recurrent;
    UploadLimits(p, schedule, memory);
    device.Fill(0, memory.by_state);
    for (size_t left = schedule.steps.size(); left > 0; --left) {
      const LstmSchedule::Step& step = schedule.steps[left - 1];
      const MatrixView by_state = step.Of(memory.by_state), dy = step.Of(p.dy);
      for (int i = 0; const auto& cut : lstm_.truncations)
        device.LimitRows(cut.longest, step.Of(memory.per_frame).Cols(i++, 1),
                         by_state.Cols(cut.first_col, cut.cols));
      device.Add(1, R(by_state), 1, dy.Cols(0, recurrent));
      const MatrixView dm = lstm_.projection ? memory.by_m.Rows(0, step.sequences) : dy;
      if (lstm_.projection)
        device.Gemm(1, dy, kPlain, p.parameters.back().values.Cols(0, cells), kPlain, 0, dm);
      device.PeepholeCells(CellsAt(step, memory, by_state.Cols(0, cells), dm), true);
      if (step.inherited == 0) continue;
      float beta = 0;
      ForGates(p, step.Heirs(memory.gates), [&](const Pass::Weights& w, MatrixView dz) {
        device.Gemm(1, dz, kPlain, w.values.Cols(inputs, recurrent), kPlain, std::exchange(beta, 1),
                    R(step.Heirs(memory.by_state)));
      });
      for (const auto& cut : lstm_.truncations) {
        device.Add(cut.scale, step.Heirs(memory.by_state).Cols(cut.first_col, cut.cols), 0,
                   step.Before(memory.by_state).Cols(cut.first_col, cut.cols));
      }
    }
    float beta = 0;
    ForGates(p, memory.gates, [&](const Pass::Weights& w, MatrixView dz) {
      if (!p.dx.empty())
        device.Gemm(1, dz, kPlain, w.values.Cols(0, inputs), kPlain, std::exchange(beta, 1), p.dx);
    });
    if (p.learns) Learn(p, memory, gradients);
  }

  void RecordStatistics(Pass& p) const override {
    if (p.mode != Mode::kTraining) return;
    const Matrix& sums = p.State<LstmSchedule>(lstm_).sums;
    std::vector<float> means(lstm_.cells), slopes(lstm_.cells);
    for (int block = 0; block < kSquashes; ++block) {
      Statistics* statistics = lstm_.squashes[block].statistics;
      if (statistics == nullptr) continue;
      for (int unit = 0; unit < lstm_.cells; ++unit) {
        const auto mean = [&](int row) {
          return sums(row, block * lstm_.cells + unit) / static_cast<float>(p.y.rows());
        };
        means[unit] = mean(1);
        slopes[unit] = (block == 2 || block == kGates ? 1 : mean(1)) - mean(0);
        statistics->dims_repaired += Repair(block, unit) != 0 ? 1 : 0;
      }
      statistics->dims_processed += lstm_.cells;
      statistics->Add(p.y.rows(), means, slopes);
    }
  }

 private:
  MatrixView R(MatrixView state) const { return state.Cols(lstm_.cells, lstm_.recurrent); }

  // Each parameter of W, with its columns of the gates.
  void ForGates(const Pass& p, MatrixView gates,
                FunctionRef<void(const Pass::Weights&, MatrixView)> use) const {
    for (int col = 0; const Pass::Weights& w : std::span(p.parameters).first(lstm_.gates.size())) {
      use(w, gates.Cols(col, w.values.rows()));
      col += w.values.rows();
    }
  }

  std::span<const Pass::Weights> Peepholes(const Pass& p) const {
    return std::span(p.parameters).subspan(lstm_.gates.size(), lstm_.peepholes.size());
  }

  LstmMemory Begin(Pass& p, float* temporary) const {
    Allotter allotter(p.kept, temporary);
    const LstmMemory memory(lstm_, p.shape, allotter);
    for (int row = 0; const Pass::Weights& w : Peepholes(p)) {
      p.device.Add(1, w.values, 0, memory.peepholes.Rows(row, w.values.rows()));
      row += w.values.rows();
    }
    return memory;
  }

  PeepholeStep CellsAt(const LstmSchedule::Step& step, const LstmMemory& memory, MatrixView cells,
                       MatrixView output) const {
    return {.peepholes = memory.peepholes,
            .repair = memory.per_unit.Rows(0, 1),
            .previous = step.Of(memory.previous).Cols(0, lstm_.cells),
            .masks = step.Of(memory.masks),
            .kept_share = 1 - lstm_.dropout.proportion,
            .cell_scale = lstm_.cell_scale,
            .gates = step.Of(memory.gates),
            .cells = cells,
            .output = output};
  }

  // The columns of y from `first` on.
  static void Project(Pass& p, ConstMatrixView m, int first, MatrixView y) {
    const Block inputs[] = {{m}, p.Ones(m.rows(), m.cols())};
    p.device.Gemm(1, {m.rows(), m.cols() + 1, inputs}, kPlain,
                  p.parameters.back().values.Rows(first, y.cols()), kTransposed, 0, y);
  }

  void DrawMasks(Pass& p, LstmSchedule& schedule, const LstmMemory& memory) const {
    const auto [kind, proportion] = lstm_.dropout;
    const Random random = p.random.For(key_);
    p.device.Fill(kind == Drop::kElements ? 1 - proportion : 1, memory.masks);
    if (kind == Drop::kElements)
      return p.device.DropElements(proportion, random.BitsAt(0), memory.masks, memory.masks);
    for (int n = 0; const std::vector<int>& rows : p.shape.layout.RowsBySequence()) {
      Random draws = random.For(n++);
      for (const int row : rows) {
        const double i = draws.Uniform(), f = kind == Drop::kFrames ? draws.Uniform() : 1 - i;
        for (int gate = 0; const double draw : {i, f, draws.Uniform()})
          schedule.per_frame(row, gate++) = draw < proportion ? 0 : 1;
      }
    }
    p.device.Upload(schedule.per_frame, memory.per_frame);
    for (int gate = 0; gate < kPeepholes; ++gate)
      p.device.ScaleRows(memory.per_frame.Cols(gate, 1), memory.masks.Cols(gate * lstm_.cells, lstm_.cells));
  }

  float Repair(int block, int unit) const {
    const auto [statistics, threshold, repair] = lstm_.squashes[block];
    const bool is_measured = statistics != nullptr && statistics->count > 0 && !statistics->second.empty();
    return is_measured && statistics->second[unit] < threshold ? repair : 0;
  }

  // The frames at which a gradient may be zeroed are staggered, so that no place in a chunk is special.
  void UploadLimits(Pass& p, LstmSchedule& schedule, const LstmMemory& memory) const {
    for (int i = 0; const auto& cut : lstm_.truncations) {
      for (const LstmSchedule::Step& step : schedule.steps) {
        for (int n = 0; n < step.sequences; ++n) {
          const int phase = ((step.time - n) % cut.interval + cut.interval) % cut.interval;
          schedule.per_frame(step.first + n, i) = phase < cut.stride ? cut.zeroed_above : INFINITY;
        }
      }
      ++i;
    }
    p.device.Upload(schedule.per_frame, memory.per_frame);
    for (int c = 0; c < schedule.repair.cols(); ++c)
      schedule.repair(0, c) = Repair(c / lstm_.cells, c % lstm_.cells);
    p.device.Upload(schedule.repair, memory.per_unit.Rows(0, 1));
  }

  void Learn(Pass& p, const LstmMemory& memory, Gradients& gradients) const {
    const int rows = p.y.rows(), inputs = p.x.cols(), cells = lstm_.cells;
    const auto learn = [&](const Pass::Weights& w, const BlockMatrix& x, ConstMatrixView dy) {
      if (gradients.Has(w.parameter)) gradients.AddProduct(w.parameter, x, dy);
    };
    const Block of_gates[] = {{p.x}, {R(memory.previous), 0, inputs}, p.Ones(rows, inputs + lstm_.recurrent)};
    ForGates(p, memory.gates, [&](const Pass::Weights& w, MatrixView dz) {
      learn(w, {rows, w.values.cols(), of_gates}, dz);
    });
    if (lstm_.projection) {
      const Block of_projection[] = {{memory.m}, p.Ones(rows, cells)};
      learn(p.parameters.back(), {rows, cells + 1, of_projection}, p.dy);
    }
    // As in Kaldi, the natural gradient of a single row sees each frame's share, and that of all three their
    // sums.
    const MatrixView shares = memory.by_state.Cols(0, cells);
    const ConstMatrixView ones = p.ones.Rows(0, rows);
    for (int row = 0; const int gate : {0, 1, kGates - 1}) {
      p.device.Multiply(memory.gates.Cols(gate * cells, cells),
                        (gate == kGates - 1 ? memory.state : memory.previous).Cols(0, cells), shares);
      if (Peepholes(p).size() == kPeepholes) {
        learn(Peepholes(p)[row++], shares, ones);
      } else {
        p.device.Gemm(1, ones, kTransposed, shares, kPlain, 0, memory.peepholes.Rows(row++, 1));
      }
    }
    if (Peepholes(p).size() == kPeepholes) return;
    p.device.Upload(p.State<LstmSchedule>(lstm_).identity, memory.identity);
    learn(Peepholes(p)[0], memory.peepholes, memory.identity);
  }

  PeepholeLstm lstm_;
  int64_t key_;
};

}  // namespace

Tensor Recur(const Tensor& x, const PeepholeLstm& lstm) {
  JEBENA_CHECK(lstm.delay != 0 && lstm.truncations.size() <= kPeepholes);
  std::vector<Parameter*> parameters = lstm.gates;
  parameters.insert(parameters.end(), lstm.peepholes.begin(), lstm.peepholes.end());
  if (lstm.projection) parameters.push_back(lstm.projection);
  return x.graph().Add(std::make_shared<PeepholeLstmOp>(lstm, x.graph().NewKey()), {x},
                       lstm.projection ? lstm.projection->rows() : lstm.cells, parameters);
}

}  // namespace jebena
