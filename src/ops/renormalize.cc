#include "ops/ops.h"

namespace jebena {
namespace {

class RenormalizeOp final : public Op {
 public:
  explicit RenormalizeOp(float target_rms) : target_rms_(target_rms) {}

  const char* name() const override { return "Renormalize"; }
  Needs NeedsAt(const Site&) const override { return {.keeps_inputs = true}; }
  void Forward(Pass& p) const override { p.device.NormalizeRows(target_rms_, p.x, p.y); }
  void Backward(Pass& p, Gradients&) const override {
    p.device.NormalizeRowsBackward(target_rms_, p.x, p.dy, p.dx);
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    constexpr float kFloor = 0x1p-66F;
    OnnxGraph& g = c.graph;
    const auto& x = c.inputs[0];
    const auto power =
        g.Apply("Div", {g.Mean(g.Apply("Mul", {x, x}), {2}), g.Float(target_rms_ * target_rms_)});
    return g.Apply("Div", {x, g.Apply("Sqrt", {g.Apply("Max", {power, g.Float(kFloor)})})});
  }

 private:
  float target_rms_;
};

}  // namespace

Tensor Renormalize(const Tensor& x, float target_rms) {
  return x.graph().Add(std::make_shared<RenormalizeOp>(target_rms), {x}, x.cols());
}

}  // namespace jebena
