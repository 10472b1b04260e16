#include "ops/ops.h"

namespace jebena {
namespace {

class LogSoftmaxOp final : public Op {
 public:
  const char* name() const override { return "LogSoftmax"; }
  Needs NeedsAt(const Site&) const override { return {.keeps_output = true}; }
  void Forward(Pass& p) const override { p.device.LogSoftmax(p.x, p.y); }
  void Backward(Pass& p, Gradients&) const override { p.device.LogSoftmaxBackward(p.y, p.dy, p.dx); }
  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override { return c.graph.Apply("LogSoftmax", c.inputs); }
};

}  // namespace

Tensor LogSoftmax(const Tensor& x) { return x.graph().Add(std::make_shared<LogSoftmaxOp>(), {x}, x.cols()); }

}  // namespace jebena
