#include "ops/ops.h"
#include "ops/taps.h"
#include "ops/winograd.h"

namespace jebena {
namespace {

// What both ways of convolving share: rows by height, and weight norm, which keeps the weights and their
// gradient.
class ConvolutionOp : public Op {
 public:
  explicit ConvolutionOp(const Convolution& c) : c_(c) {}

  const char* name() const override { return "Convolution"; }
  TimeMap time_map() const override { return c_.sliding.time_map(); }

  Needs NeedsAt(const Site& site) const override {
    return {.keeps_inputs = site.learns,
            .kept_rows = c_.weight_norm ? 2 * c_.filters : 0,
            .kept_cols = c_.parameter_cols(),
            .products = int64_t{site.output.rows()} * site.output.cols * cols_};
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& call) const override {
    OnnxGraph& g = call.graph;
    const Sliding& s = c_.sliding;
    Matrix weights(call.weights.Cols(0, cols_));
    for (int r = 0; c_.weight_norm && r < c_.filters; ++r) {
      double squares = 0;
      for (const double weight : weights.Row(r)) squares += weight * weight;
      for (float& weight : weights.Row(r)) weight *= call.weights(r, cols_ + 1) / std::sqrt(squares);
    }
    const auto kernel =
        g.Floats(weights.values(), {c_.filters, s.time.size, s.vertical.size, s.channels / c_.groups});
    return SlideInOnnx(
        call, s, 0, "Conv", {g.Transposed(kernel, {0, 3, 1, 2}), g.Flat(call.weights.Cols(cols_, 1))},
        {{"dilations", OnnxGraph::Shape{s.time.dilation, s.vertical.dilation}}, {"group", c_.groups}});
  }

 protected:
  MatrixView Inputs(MatrixView matrix) const { return InRowsOf(c_.sliding.channels, matrix); }
  MatrixView Outputs(MatrixView matrix) const { return InRowsOf(c_.filters, matrix); }
  ConstMatrixView Weights(const Pass& p) const {
    return (c_.weight_norm ? p.kept.Rows(0, c_.filters) : p.weights).Cols(0, cols_);
  }
  ConstMatrixView Bias(const Pass& p) const { return p.weights.Cols(cols_, 1); }

  void PrepareWeights(Pass& p) const {
    if (c_.weight_norm)
      p.device.NormalizeWeights(p.weights.Cols(0, cols_), Gains(p),
                                p.kept.Rows(0, c_.filters).Cols(0, cols_));
  }
  // `gradient` has the parameter's shape, and holds the gradient of the weights and the bias.
  void Report(Pass& p, MatrixView gradient, Gradients& gradients) const {
    if (c_.weight_norm)
      p.device.NormalizeWeightsBackward(p.weights.Cols(0, cols_), Gains(p), gradient.Cols(0, cols_),
                                        gradient.Cols(cols_ + 1, 1));
    gradients.Add(p.parameter, gradient);
  }

  Convolution c_;
  int cols_ = c_.weight_cols();

 private:
  ConstMatrixView Gains(const Pass& p) const { return p.weights.Cols(cols_ + 1, 1); }
};

// For each group, one product in each direction, whose operand picks its rows through the taps' tables.
class PlainConvolutionOp final : public ConvolutionOp {
 public:
  using ConvolutionOp::ConvolutionOp;

  Needs NeedsAt(const Site& site) const override {
    Needs needs = ConvolutionOp::NeedsAt(site);
    needs.ones = site.output.rows() * c_.sliding.output_height();
    needs.more_floats = int64_t{needs.ones} * cols_ * c_.groups / 2;
    needs.table_bytes = Taps::Bytes(c_.sliding, site);
    return needs;
  }

  void Forward(Pass& p) const override {
    PrepareWeights(p);
    const MatrixView y = Outputs(p.y);
    for (int group = 0; group < c_.groups; ++group) {
      const Block weights[] = {{Filters(Weights(p), group)}, {Filters(Bias(p), group), 0, cols_}};
      p.device.Gemm(1, {y.rows(), cols_ + 1, Patches(p, group)}, kPlain, {filters_, cols_ + 1, weights},
                    kTransposed, 0, y.Cols(group * filters_, filters_));
    }
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    if (p.learns) AddGradient(p, gradients);
    const MatrixView dx = Inputs(p.dx), dy = Outputs(p.dy);
    const int depth = c_.sliding.taps() * filters_;
    for (int group = 0; group < c_.groups && !dx.empty(); ++group) {
      std::vector<Block> read, stacked;
      for (int tap = 0; tap < c_.sliding.taps(); ++tap) {
        read.push_back({dy.Cols(group * filters_, filters_), 0, tap * filters_,
                        p.State<Taps>(c_.sliding).readers.Row(tap)});
        stacked.push_back({Filters(Weights(p), group).Cols(tap * channels_, channels_), tap * filters_, 0});
      }
      p.device.Gemm(1, {dx.rows(), depth, read}, kPlain, {depth, channels_, stacked}, kPlain, 0,
                    dx.Cols(group * channels_, channels_));
    }
  }

 private:
  template <class T>
  View<T> Filters(View<T> all, int group) const {
    return all.Rows(group * filters_, filters_);
  }

  std::vector<Block> Patches(Pass& p, int group) const {
    std::vector<Block> blocks;
    for (int tap = 0; tap < c_.sliding.taps(); ++tap)
      blocks.push_back({Inputs(p.x).Cols(group * channels_, channels_), 0, tap * channels_,
                        p.State<Taps>(c_.sliding).sources.Row(tap)});
    blocks.push_back(p.Ones(Outputs(p.y).rows(), cols_));
    return blocks;
  }

  void AddGradient(Pass& p, Gradients& gradients) const {
    const MatrixView dy = Outputs(p.dy);
    if (!c_.weight_norm && c_.groups == 1)
      return gradients.AddProduct(p.parameter, {dy.rows(), cols_ + 1, Patches(p, 0)}, dy);
    const MatrixView sum = c_.weight_norm ? p.kept.Rows(c_.filters, c_.filters) : gradients.Open(p.parameter);
    for (int group = 0; group < c_.groups; ++group) {
      p.device.Gemm(1, dy.Cols(group * filters_, filters_), kTransposed,
                    {dy.rows(), cols_ + 1, Patches(p, group)}, kPlain, c_.weight_norm ? 0 : 1,
                    Filters(sum, group).Cols(0, cols_ + 1));
    }
    if (c_.weight_norm) Report(p, sum, gradients);
  }

  // Of a group.
  int channels_ = c_.sliding.channels / c_.groups, filters_ = c_.filters / c_.groups;
};

class WinogradConvolutionOp final : public ConvolutionOp {
 public:
  using ConvolutionOp::ConvolutionOp;

  Needs NeedsAt(const Site& site) const override {
    Needs needs = ConvolutionOp::NeedsAt(site);
    needs.temporary = Winograd::WorkspaceFloats(c_, site.output.layout);
    needs.products /= 2;
    needs.more_floats = 2 * static_cast<int64_t>(needs.temporary);
    return needs;
  }

  void Forward(Pass& p) const override {
    PrepareWeights(p);
    p.State<Winograd>(c_).Forward(Inputs(p.x), Weights(p), Bias(p), Outputs(p.y), p.temporary);
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    const MatrixView gradient = p.State<Winograd>(c_).Backward(
        p.learns ? Inputs(p.x) : MatrixView(), Weights(p), Outputs(p.dy), Inputs(p.dx), p.backward_temporary);
    if (p.learns) Report(p, gradient, gradients);
  }
};

}  // namespace

Tensor Convolve(const Tensor& x, const Convolution& c, Parameter& weights) {
  JEBENA_CHECK(x.cols() == c.sliding.input_height() * c.sliding.channels &&
               weights.values.cols() == c.parameter_cols());
  const int cols = c.sliding.output_height() * c.filters;
  if (Winograd::Suits(c))
    return x.graph().Add(std::make_shared<WinogradConvolutionOp>(c), {x}, cols, &weights);
  return x.graph().Add(std::make_shared<PlainConvolutionOp>(c), {x}, cols, &weights);
}

}  // namespace jebena
