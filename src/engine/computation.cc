#include <set>

#include "engine/engine.h"

namespace jebena {
namespace {

StoredView ViewAt(float* place, const Shape& shape, int half_stride) {
  if (half_stride == 0) return {place, shape.rows(), shape.cols};
  return StoredView(View<Half>(reinterpret_cast<Half*>(place), shape.rows(), shape.cols, half_stride));
}

}  // namespace

void InterleaveSequences(const Shape& shape, std::span<const ConstMatrixView> sequences, MatrixView rows) {
  JEBENA_CHECK(shape.heights.size() == sequences.size());
  const ImageGrid grid = shape.layout.Grid(shape.heights);
  for (size_t n = 0; n < sequences.size(); ++n) {
    const ImageGrid::Image& image = grid.images[n];
    const ConstMatrixView sequence = sequences[shape.order.empty() ? n : shape.order[n]];
    JEBENA_CHECK(sequence.rows() == image.width);
    if (sequence.cols() != image.height * shape.cols)
      Fail("the features have dimension {}, but the network takes {}", sequence.cols() / image.height,
           shape.cols);
    for (int t = 0; t < image.width; ++t)
      std::ranges::copy(sequence.Row(t), rows.RowData(grid.Row(image, t, 0)));
  }
}

Computation::Computation(Plan plan, Device& device, const std::vector<DeviceMatrix>& parameters, float* arena,
                         ConstMatrixView ones)
    : plan_(std::move(plan)), device_(device), arena_(arena) {
  for (const Plan::Port& port : plan_.inputs) {
    if (plan_.values[port.value].has_indices) indices_[port.value].resize(plan_.values[port.value].rows());
  }
  if (std::ranges::any_of(plan_.values, &Plan::Value::recomputed)) backward_ = Bind(parameters, ones, true);
  forward_ = Bind(parameters, ones, backward_.empty() && !plan_.backward.empty());
}

StoredView Computation::Data(int value, bool backward) const {
  if (value == Plan::kNone || plan_.values[value].has_indices) return {};
  const Plan::Value& v = plan_.values[value];
  return ViewAt(arena_ + (backward && v.recomputed ? v.second_data_offset : v.data_offset), v, v.half_stride);
}

StoredView Computation::Gradient(int value) const {
  if (value == Plan::kNone || !plan_.values[value].has_gradient) return {};
  const Plan::Value& v = plan_.values[value];
  return ViewAt(arena_ + v.gradient_offset, v, v.gradient_half_stride);
}

std::vector<Band> Computation::BandsOf(const Plan::Step& step) const {
  std::map<int, std::set<int>> cuts;
  for (const Link& link : step.links) {
    const int rows = Gradient(link.value).rows();
    if (rows > 0) cuts[link.value].insert({0, link.source_row, link.source_row + link.rows, rows});
  }
  std::vector<Band> bands;
  for (const auto& [value, edges] : cuts) {
    const float beta = std::ranges::count(step.overwritten, value) > 0 ? 0 : 1;
    for (auto top = edges.begin(), bottom = std::next(top); bottom != edges.end(); top = bottom++) {
      const StoredView all = Gradient(value);
      Band band{all.is_rounded() ? all : StoredView(all.Rows(*top, *bottom - *top)), beta, {}};
      for (Link link : step.links) {
        if (link.value != value || link.source_row > *top || link.source_row + link.rows <= *top) continue;
        link.row += *top - link.source_row;
        link.source_row = 0;
        link.rows = band.gradient.rows();
        band.links.push_back(link);
      }
      bands.push_back(std::move(band));
    }
  }
  return bands;
}

std::vector<Pass> Computation::Bind(const std::vector<DeviceMatrix>& parameters, ConstMatrixView ones,
                                    bool backward) {
  std::vector<Pass> passes;
  for (const Plan::Step& step : plan_.steps) {
    Pass pass{.device = device_,
              .mode = plan_.request.mode,
              .goes_back = backward,
              .random = random_,
              .shape = plan_.values[step.output],
              .y = Data(step.output, backward),
              .dy = Gradient(step.output),
              .links = step.links,
              .learns = step.learns,
              .kept = Data(step.kept, false),
              .temporary = Data(step.temporary, backward).data(),
              .backward_temporary = Gradient(step.temporary).data(),
              .ones = ones};
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const int input = step.inputs[i];
      pass.inputs.push_back({&plan_.values[input], Data(input, backward),
                             Gradient(step.spares[i] == Plan::kNone ? input : step.spares[i]),
                             indices_.contains(input) ? indices_[input] : std::span<int>()});
    }
    if (!pass.inputs.empty())
      std::tie(pass.x, pass.dx) = std::pair(pass.inputs[0].data, pass.inputs[0].gradient);
    for (const Link& link : step.links) {
      const StoredView source = Data(link.value, backward);
      if (source.is_rounded()) pass.x = source;
      pass.blocks.push_back(
          {source.Rows(link.source_row, link.rows).Cols(link.source_col, link.cols), link.row, link.col});
    }
    if (backward) pass.bands = BandsOf(step);
    for (const int number : step.parameters) pass.AddParameter(number, parameters[number].view());
    passes.push_back(std::move(pass));
  }
  return passes;
}

void Computation::SetSequences(int input, std::span<const ConstMatrixView> sequences) {
  const Shape& shape = InputShape(input);
  const auto values = std::make_unique_for_overwrite<float[]>(size_t{1} * shape.rows() * shape.cols);
  const MatrixView host(values.get(), shape.rows(), shape.cols);
  InterleaveSequences(shape, sequences, host);
  device_.Upload(host, Input(input));
}

Matrix Computation::Fetch(int output) const {
  Matrix host(Output(output).rows(), Output(output).cols());
  device_.Download(Output(output), host);
  return host;
}

std::vector<Matrix> Computation::Split(int output, ConstMatrixView fetched) const {
  std::vector<Matrix> sequences;
  for (const std::vector<int>& rows : OutputShape(output).RowsBySequence()) {
    Matrix& sequence = sequences.emplace_back(static_cast<int>(rows.size()), fetched.cols());
    for (int t = 0; t < sequence.rows(); ++t) std::ranges::copy(fetched.Row(rows[t]), sequence.RowData(t));
  }
  return sequences;
}

void Computation::Forward(Random random) {
  random_ = random;
  device_.Repeat([&] {
    for (size_t i = 0; i < forward_.size(); ++i) {
      const Op& op = *plan_.steps[i].op;
      device_.Timed(op.name(), [&] { op.Forward(forward_[i]); });
    }
  });
}

void Computation::Backward(Gradients& gradients) {
  JEBENA_CHECK(plan_.request.mode == Mode::kTraining);
  const auto go_back = [&](const Plan::Step& step, Pass& pass) {
    step.op->Backward(pass, gradients);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.spares[i] != Plan::kNone)
        device_.Add(1, Gradient(step.spares[i]), 1, Gradient(step.inputs[i]));
    }
  };
  device_.Repeat([&] {
    for (const Plan::Action& action : plan_.backward) {
      const Plan::Step& step = plan_.steps[action.step];
      Pass& pass = (backward_.empty() ? forward_ : backward_)[action.step];
      if (action.recompute) {
        device_.Timed(step.op->name(), [&] { step.op->Recompute(pass); });
      } else {
        device_.Timed(device_.is_profiled() ? step.op->name() + std::string("Backward") : "",
                      [&] { go_back(step, pass); });
      }
    }
  });
}

void Computation::RecordStatistics() {
  device_.Synchronize();
  for (size_t i = 0; i < forward_.size(); ++i) plan_.steps[i].op->RecordStatistics(forward_[i]);
}

}  // namespace jebena
