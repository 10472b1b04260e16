// Layer norm and group norm, without their gains; and the former with its gain.
#include "device/rows.h"
#include "ops/layer_norm.h"
#include "ops/ops.h"

namespace jebena {
namespace {

// Each group of each frame is a row.
class StandardizeOp : public Op {
 public:
  StandardizeOp(float epsilon, int groups, bool over_time)
      : epsilon_(epsilon), groups_(groups), over_time_(over_time) {}

  const char* name() const override { return "Standardize"; }
  TimeMap time_map() const override { return {over_time_ ? TimeMap::kSequence : TimeMap::kFrame}; }
  Needs NeedsAt(const Site& site) const override {
    return {.keeps_output = true, .kept_rows = site.output.rows(), .kept_cols = groups_};
  }

  void Forward(Pass& p) const override {
    p.device.Standardize(GroupsOf(p), epsilon_, ByGroup(p.x), ByGroup(p.y), InRowsOf(1, p.kept));
  }
  void Backward(Pass& p, Gradients&) const override {
    p.device.StandardizeBackward(GroupsOf(p), ByGroup(p.y), InRowsOf(1, p.kept), ByGroup(p.dy),
                                 ByGroup(p.dx));
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto axes = over_time_ ? OnnxGraph::Shape{1, 3} : OnnxGraph::Shape{3};
    const auto x = g.Reshaped(c.inputs[0], {groups_, c.cols / groups_});
    const auto centred = g.Apply("Sub", {x, g.Mean(x, axes)});
    const auto variance =
        g.Apply("Add", {g.Mean(g.Apply("Mul", {centred, centred}), axes), g.Float(epsilon_)});
    return g.Reshaped(g.Apply("Div", {centred, g.Apply("Sqrt", {variance})}), {c.cols});
  }

  float epsilon() const { return epsilon_; }
  bool takes_whole_rows() const { return groups_ == 1 && !over_time_; }

 private:
  struct Members {
    Members(const Pass& p, int groups) : count(p.shape.layout.runs()[0].sequences * groups) {
      for (const RowLayout::Slot& slot : p.shape.layout.Slots()) {
        for (int group = 0; group < slot.sequences * groups; ++group) of_row.push_back(group);
      }
    }

    std::vector<int> of_row;
    int count;
  };

  MatrixView ByGroup(MatrixView matrix) const { return InRowsOf(matrix.cols() / groups_, matrix); }
  RowGroups GroupsOf(Pass& p) const {
    if (!over_time_) return {};
    const Members& members = p.State<Members>(groups_);
    return {members.of_row, members.count};
  }

  float epsilon_;
  int groups_;
  bool over_time_;
};

// Groups of one column would make rows of one number. But they are a batch norm of each sequence.
class StandardizeColumnsOp final : public StandardizeOp {
 public:
  StandardizeColumnsOp(float epsilon, int cols) : StandardizeOp(epsilon, cols, true) {}

  Needs NeedsAt(const Site& site) const override {
    const std::vector<int> lengths = site.output.layout.Lengths();
    return {.keeps_inputs = true,
            .kept_rows = static_cast<int>(lengths.size()) * Activation::kColumnRows,
            .kept_cols = site.output.cols,
            .temporary = 3 * Carver::Floats(lengths[0], site.output.cols)};
  }

  void Forward(Pass& p) const override {
    p.device.Fill(0, p.kept);
    ForSequences(p, p.temporary, p.y,
                 [&](const Activation& norm, Carver& carver, std::span<const int> rows, MatrixView y) {
                   p.device.Activate(norm, carver.Gather(p.x, rows), y);
                 });
  }

  void Backward(Pass& p, Gradients&) const override {
    ForSequences(p, p.backward_temporary, p.dx,
                 [&](const Activation& norm, Carver& carver, std::span<const int> rows, MatrixView dx) {
                   const MatrixView x = carver.Gather(p.x, rows);
                   p.device.ActivateBackward(norm, x, carver.Gather(p.dy, rows), dx);
                 });
  }

 private:
  void ForSequences(Pass& p, float* memory, MatrixView results, const auto& compute) const {
    for (int n = 0; const std::vector<int>& rows : p.shape.layout.RowsBySequence()) {
      Carver carver(p.device, memory);
      const MatrixView result = carver.Take(static_cast<int>(rows.size()), results.cols());
      const MatrixView columns = p.kept.Rows(n++ * Activation::kColumnRows, Activation::kColumnRows);
      compute(Activation{.norm = Activation::kBatchMoments,
                         .epsilon = epsilon(),
                         .measure = true,
                         .columns = columns,
                         .bypass = {}},
              carver, rows, result);
      CopyRows(p.device, {result}, {results, rows});
    }
  }
};

class LayerNormOp final : public Op {
 public:
  explicit LayerNormOp(float epsilon) : epsilon_(epsilon) {}

  const char* name() const override { return "LayerNorm"; }
  // The backward pass needs a place for dx, even if nothing reads it.
  Needs NeedsAt(const Site& site) const override {
    const int rows = site.output.rows(), cols = site.output.cols;
    return {.keeps_inputs = true,
            .kept_rows = rows,
            .kept_cols = 2,
            .temporary = !site.learns ? 0
                                      : Carver::Floats(2, cols) +
                                            (site.inputs[0]->has_gradient ? 0 : Carver::Floats(rows, cols)),
            .halves = {.gives_y = true}};
  }

  void Forward(Pass& p) const override { p.device.LayerNorm(epsilon_, p.weights, p.x, p.y, p.kept); }

  void Backward(Pass& p, Gradients& gradients) const override {
    Carver carver(p.device, p.backward_temporary);
    const MatrixView gradient = p.learns ? carver.Take(2, p.x.cols()) : MatrixView();
    p.device.LayerNormBackward(epsilon_, p.weights, p.x, p.kept, p.dy,
                               p.dx.empty() ? carver.Take(p.x.rows(), p.x.cols()) : p.dx, gradient);
    if (p.learns) gradients.Add(p.parameter, gradient);
  }

 private:
  float epsilon_;
};

}  // namespace

std::shared_ptr<const Op> LayerNormFrom(const Op& first) {
  const auto* standardize = dynamic_cast<const StandardizeOp*>(&first);
  if (standardize == nullptr || !standardize->takes_whole_rows()) return nullptr;
  return std::make_shared<LayerNormOp>(standardize->epsilon());
}

Tensor Standardize(const Tensor& x, float epsilon, int groups, bool over_time) {
  if (x.cols() % groups != 0) Fail("a dimension of {} cannot be cut into {} groups", x.cols(), groups);
  const bool by_column = over_time && groups == x.cols() && groups > 1;
  return x.graph().Add(by_column ? std::make_shared<StandardizeColumnsOp>(epsilon, groups)
                                 : std::make_shared<StandardizeOp>(epsilon, groups, over_time),
                       {x}, x.cols());
}

}  // namespace jebena
