#include "bundle/onnx_layers.h"

#include <cfloat>
#include <cmath>

namespace jebena {
namespace {

class OnnxLayer {
 public:
  using Value = OnnxGraph::Value;
  using Shape = OnnxGraph::Shape;

  OnnxLayer(OnnxGraph& graph, const Component& component, Value x)
      : g_(graph), component_(component), x_(std::move(x)) {}

  Value operator()(const Affine& c) {
    const int cols = c.weight_cols();
    const Value y = g_.Apply("MatMul", {x_, Transposed(Stored(c.parameters.Cols(0, cols)), {1, 0})});
    return c.has_bias ? g_.Apply("Add", {y, Flat(c.parameters.Cols(cols, 1))}) : y;
  }

  Value operator()(const Nonlinearity& c) {
    return g_.Apply(c.kind == Nonlinearity::kRelu ? "Relu" : "LogSoftmax", {x_});
  }

  Value operator()(const BatchNorm& c) {
    std::vector<float> means(c.dim), scales(c.dim);
    for (int i = 0; i < c.dim; ++i) {
      means[i] = c.count > 0 ? c.mean[i] : 0;
      scales[i] = c.target_rms / std::sqrt((c.count > 0 ? c.variance[i] : 1) + c.epsilon);
    }
    return g_.Apply("Mul", {g_.Apply("Sub", {x_, g_.Floats(means, {c.dim})}), g_.Floats(scales, {c.dim})});
  }

  Value operator()(const Normalize& c) {
    constexpr float kFloor = 0x1p-66F;
    const Value power = g_.Apply("Div", {MeanSquare(x_, {2}), g_.Float(c.target_rms * c.target_rms)});
    return g_.Apply("Div", {x_, g_.Apply("Sqrt", {g_.Apply("Max", {power, g_.Float(kFloor)})})});
  }

  Value operator()(const Convolution& c) {
    const Sliding& s = c.sliding;
    const int cols = c.weight_cols();
    Matrix weights(c.parameters.Cols(0, cols));
    for (int r = 0; c.weight_norm && r < c.filters; ++r) {
      double squares = 0;
      for (const double weight : weights.Row(r)) squares += weight * weight;
      for (float& weight : weights.Row(r)) weight *= c.parameters(r, cols + 1) / std::sqrt(squares);
    }
    const Value kernel = g_.Floats(weights.values(), {c.filters, s.time.size, s.vertical.size, s.channels});
    return FromPlanes(g_.Apply(
        "Conv", {PaddedPlanes(s, 0), Transposed(kernel, {0, 3, 1, 2}), Flat(c.parameters.Cols(cols, 1))},
        {{"strides", Shape{s.time.stride, s.vertical.stride}},
         {"dilations", Shape{s.time.dilation, s.vertical.dilation}}}));
  }

  Value operator()(const Pooling& c) {
    const Sliding& s = c.sliding;
    return FromPlanes(g_.Apply(c.average ? "AveragePool" : "MaxPool",
                               {PaddedPlanes(s, c.average ? 0 : -FLT_MAX)},
                               {{"kernel_shape", Shape{s.time.size, s.vertical.size}},
                                {"strides", Shape{s.time.stride, s.vertical.stride}}}));
  }

  Value operator()(const Lstm& c) {
    // ONNX has the gates in the order i o f g, and a second bias.
    const int gates = Lstm::kGates * c.dim;
    Matrix all(gates, c.parameters.cols()), biases(2 * gates, 1);
    for (int place = 0; const int gate : {0, 3, 1, 2})
      all.Rows(c.dim * place++, c.dim).CopyFrom(c.parameters.Rows(c.dim * gate, c.dim));
    biases.Rows(0, gates).CopyFrom(all.Cols(c.input_dim, 1));
    const Value y = g_.Apply(
        "LSTM",
        {Transposed(x_, {1, 0, 2}), Stored(all.Cols(0, c.input_dim), {1, gates, c.input_dim}),
         Stored(all.Cols(c.input_dim + 1, c.dim), {1, gates, c.dim}), Stored(biases, {1, 2 * gates})},
        {{"hidden_size", c.dim}, {"direction", c.backward ? "reverse" : "forward"}});
    return Transposed(g_.Apply("Squeeze", {y, g_.Integers({1})}), {1, 0, 2});
  }

  Value operator()(const Pointwise& c) {
    const ElementFunction f = c.Function();
    if (f.kind != ElementFunction::kClip)
      return g_.Apply(f.kind == ElementFunction::kTanh ? "Tanh" : "Sigmoid", {x_});
    if (f.lower == 0 && std::isinf(f.upper)) return g_.Apply("Relu", {x_});
    return g_.Apply("Clip", {x_, g_.Float(f.lower), g_.Float(f.upper)});
  }

  Value operator()(const Glu& c) {
    const int half = c.dim / c.blocks;
    const Value blocks = Reshaped(x_, {c.blocks, 2 * half});
    const Value gate = g_.Apply("Sigmoid", {SliceInOnnx(g_, blocks, 3, half, 2 * half)});
    return Reshaped(g_.Apply("Mul", {SliceInOnnx(g_, blocks, 3, 0, half), gate}), {c.dim});
  }

  Value operator()(const LayerNorm& c) {
    const Shape axes = c.over_time ? Shape{1, 2} : Shape{2};
    const Value centred = g_.Apply("Sub", {x_, g_.Apply("ReduceMean", {x_}, {{"axes", axes}})});
    const Value variance = g_.Apply("Add", {MeanSquare(centred, axes), g_.Float(c.epsilon)});
    return g_.Apply("Div", {centred, g_.Apply("Sqrt", {variance})});
  }

  Value operator()(const Gain& c) {
    const auto row = [&](int r) {
      return g_.Apply("Tile", {Flat(c.parameters.Rows(r, 1)), g_.Integers({c.dim / c.period})});
    };
    return g_.Apply("Add", {g_.Apply("Mul", {x_, row(0)}), row(1)});
  }

  Value operator()(const NoOp&) { return x_; }
  Value operator()(const Dropout&) { return x_; }
  Value operator()(const TimeMask&) { return x_; }
  Value operator()(const ElementDropout&) { return x_; }
  Value operator()(const BandMask&) { return x_; }

  Value operator()(const auto&) { Fail("ONNX has no operator for a {}", TypeName(component_)); }

 private:
  Value Stored(ConstMatrixView values, const Shape& shape) {
    return g_.Floats(Matrix(values).values(), shape);
  }
  Value Stored(ConstMatrixView values) { return Stored(values, {values.rows(), values.cols()}); }
  Value Flat(ConstMatrixView values) { return Stored(values, {values.rows() * values.cols()}); }
  Value Transposed(const Value& x, const Shape& order) {
    return g_.Apply("Transpose", {x}, {{"perm", order}});
  }
  Value MeanSquare(const Value& x, const Shape& axes) {
    return g_.Apply("ReduceMean", {g_.Apply("Mul", {x, x})}, {{"axes", axes}});
  }
  // Gives each frame another shape.
  Value Reshaped(const Value& x, std::vector<int64_t> frame) {
    frame.insert(frame.begin(), {0, 0});
    return g_.Apply("Reshape", {x, g_.Integers(frame)});
  }

  // [batch, channels, frames, height]. The padding of time may depend on the length modulo the stride.
  Value PaddedPlanes(const Sliding& s, float filling) {
    const int stride = s.time.padding == Window::kSame ? s.time.stride : 1;
    std::vector<int64_t> table;
    for (int remainder = 0; remainder < stride; ++remainder) {
      const int time = s.time.Padding(stride + remainder), height = s.vertical.Padding(s.height);
      table.insert(table.end(), {0, 0, time, height, 0, 0, time, height});
    }
    const Value pads =
        stride == 1 ? g_.Integers(table)
                    : g_.Apply("Gather", {g_.Integers(table, {stride, 8}),
                                          g_.Apply("Mod", {FramesInOnnx(g_, x_), g_.Integer(stride)})});
    return g_.Apply(
        "Pad", {Transposed(Reshaped(x_, {s.height, s.channels}), {0, 3, 1, 2}), pads, g_.Float(filling)});
  }
  Value FromPlanes(const Value& planes) {
    return Reshaped(Transposed(planes, {0, 2, 3, 1}), {OutputDim(component_)});
  }

  OnnxGraph& g_;
  const Component& component_;
  Value x_;
};

}  // namespace

OnnxGraph::Value ApplyInOnnx(OnnxGraph& graph, const Component& component, const OnnxGraph::Value& x) {
  return std::visit(OnnxLayer(graph, component, x), component);
}

OnnxGraph::Value SliceInOnnx(OnnxGraph& graph, const OnnxGraph::Value& x, int axis, int64_t begin,
                             int64_t end, int step) {
  return graph.Apply("Slice", {x, graph.Integers({begin}), graph.Integers({end}), graph.Integers({axis}),
                               graph.Integers({step})});
}

OnnxGraph::Value FramesInOnnx(OnnxGraph& graph, const OnnxGraph::Value& x) {
  return graph.Apply("Gather", {graph.Apply("Shape", {x}), graph.Integer(1)});
}

}  // namespace jebena
