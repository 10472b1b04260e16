#include <cfloat>

#include "ops/ops.h"
#include "ops/taps.h"

namespace jebena {
namespace {

// For the largest value, it keeps which tap won.
class PoolOp final : public Op {
 public:
  PoolOp(const Sliding& sliding, bool average) : s_(sliding), average_(average) {}

  const char* name() const override { return "Pool"; }
  TimeMap time_map() const override { return s_.time_map(); }

  Needs NeedsAt(const Site& site) const override {
    return {.kept_rows = average_ ? 0 : site.output.rows(),
            .kept_cols = site.output.cols,
            .table_bytes = Taps::Bytes(s_, site)};
  }

  void Forward(Pass& p) const override {
    p.device.Pool(p.State<Taps>(s_).sources, ByHeight(p.x), ByHeight(p.y), ByHeight(p.kept));
  }
  void Backward(Pass& p, Gradients&) const override {
    p.device.PoolBackward(p.State<Taps>(s_).readers, ByHeight(p.kept), ByHeight(p.dy), ByHeight(p.dx));
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    return SlideInOnnx(c, s_, average_ ? 0 : -FLT_MAX, average_ ? "AveragePool" : "MaxPool", {},
                       {{"kernel_shape", OnnxGraph::Shape{s_.time.size, s_.vertical.size}}});
  }

 private:
  MatrixView ByHeight(MatrixView matrix) const { return InRowsOf(s_.channels, matrix); }

  Sliding s_;
  bool average_;
};

}  // namespace

Tensor Pool(const Tensor& x, const Sliding& sliding, bool average) {
  for (const Window& window : {sliding.time, sliding.vertical}) {
    if (window.dilation != 1 || window.padding >= window.size)
      Fail("pooling takes no dilation, and less padding than its kernel");
  }
  return x.graph().Add(std::make_shared<PoolOp>(sliding, average), {x},
                       sliding.output_height() * sliding.channels);
}

}  // namespace jebena
