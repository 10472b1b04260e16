#include "ops/ops.h"
#include "ops/taps.h"

namespace jebena {
namespace {

class DepthwiseOp final : public Op {
 public:
  explicit DepthwiseOp(const Sliding& sliding) : s_(sliding) {}

  const char* name() const override { return "Depthwise"; }
  TimeMap time_map() const override { return s_.time_map(); }

  Needs NeedsAt(const Site& site) const override {
    return {.keeps_inputs = site.learns,
            .temporary = site.learns ? size_t{1} * (s_.taps() + 1) * s_.channels : 0,
            .table_bytes = Taps::Bytes(s_, site)};
  }

  void Forward(Pass& p) const override {
    p.device.Filter(p.State<Taps>(s_).sources, p.weights, p.weights.Rows(s_.taps(), 1), ByHeight(p.x),
                    ByHeight(p.y));
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    const Taps& taps = p.State<Taps>(s_);
    if (p.learns) {
      const MatrixView gradient(p.backward_temporary, s_.taps() + 1, s_.channels);
      p.device.FilterGradient(taps.sources, ByHeight(p.x), ByHeight(p.dy), gradient);
      gradients.Add(p.parameter, gradient);
    }
    if (!p.dx.empty()) p.device.Filter(taps.readers, p.weights, {}, ByHeight(p.dy), ByHeight(p.dx));
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto kernel =
        g.Floats(c.weights.Rows(0, s_.taps()), {1, s_.time.size, s_.vertical.size, s_.channels});
    return SlideInOnnx(
        c, s_, 0, "Conv", {g.Transposed(kernel, {3, 0, 1, 2}), g.Flat(c.weights.Rows(s_.taps(), 1))},
        {{"dilations", OnnxGraph::Shape{s_.time.dilation, s_.vertical.dilation}}, {"group", s_.channels}});
  }

 private:
  MatrixView ByHeight(MatrixView matrix) const { return InRowsOf(s_.channels, matrix); }

  Sliding s_;
};

}  // namespace

Tensor ConvolveDepthwise(const Tensor& x, const Sliding& sliding, Parameter& weights) {
  return x.graph().Add(std::make_shared<DepthwiseOp>(sliding), {x},
                       sliding.output_height() * sliding.channels, &weights);
}

}  // namespace jebena
