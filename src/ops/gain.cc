#include "ops/layer_norm.h"
#include "ops/ops.h"

namespace jebena {
namespace {

class GainOp final : public Op {
 public:
  GainOp(int period, bool repeats) : period_(period), repeats_(repeats) {}

  const char* name() const override { return "Gain"; }
  Needs NeedsAt(const Site& site) const override {
    return {.keeps_inputs = site.learns, .temporary = site.learns ? size_t{2} * period_ : 0};
  }

  void Forward(Pass& p) const override {
    p.device.ScaleColumns(p.weights.Rows(0, 1), p.weights.Rows(1, 1), p.x, p.y);
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    if (p.learns) {
      const MatrixView gradient(p.backward_temporary, 2, period_);
      p.device.ScaleColumnsGradient(p.x, p.dy, gradient);
      gradients.Add(p.parameter, gradient);
    }
    if (!p.dx.empty()) p.device.ScaleColumns(p.weights.Rows(0, 1), {}, p.dy, p.dx);
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto row = [&](int r) {
      return g.Apply("Tile", {g.Flat(c.weights.Rows(r, 1)), g.Integers({c.cols / period_})});
    };
    return g.Apply("Add", {g.Apply("Mul", {c.inputs[0], row(0)}), row(1)});
  }

  std::shared_ptr<const Op> After(const Op& first) const override {
    return repeats_ ? nullptr : LayerNormFrom(first);
  }

 private:
  int period_;
  bool repeats_;
};

}  // namespace

Tensor Gain(const Tensor& x, Parameter& rows) {
  if (x.cols() % rows.values.cols() != 0) Fail("its dimension is no multiple of its period");
  return x.graph().Add(std::make_shared<GainOp>(rows.cols(), rows.cols() != x.cols()), {x}, x.cols(), &rows);
}

}  // namespace jebena
