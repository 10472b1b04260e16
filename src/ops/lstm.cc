// Only the recurrence goes step by step. The input's share of the gates, and all the gradients, are products
// over the whole sequence.
#include "ops/ops.h"

namespace jebena {
namespace {

class LstmOp final : public Op {
 public:
  static constexpr int kGates = 4;

  explicit LstmOp(bool backward) : backward_(backward) {}

  const char* name() const override { return "Lstm"; }
  TimeMap time_map() const override { return {.reach = TimeMap::kSequence, .delay = backward_ ? 1 : -1}; }

  Needs NeedsAt(const Site& site) const override {
    const int rows = site.output.rows(), dim = site.output.cols;
    return {.keeps_inputs = site.learns,
            .keeps_output = site.learns,
            .kept_rows = rows,
            .kept_cols = (kGates + 1) * dim,
            .ones = rows,
            .products = int64_t{rows} * kGates * dim * (site.inputs[0]->cols + 1 + dim)};
  }

  void Forward(Pass& p) const override {
    const Order& order = p.State<Order>(backward_);
    const int from_below = p.x.cols() + 1;
    p.device.Gemm(1, {p.y.rows(), from_below, std::span(order.inputs).first(2)}, kPlain,
                  p.weights.Cols(0, from_below), kTransposed, 0, order.pass.gates);
    p.device.Lstm(order.pass, p.y);
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    const Order& order = p.State<Order>(backward_);
    p.device.LstmBackward(order.pass, p.dy);
    if (p.learns)
      gradients.AddProduct(p.parameter, {p.y.rows(), p.weights.cols(), order.inputs}, order.pass.gates);
    if (!p.dx.empty())
      p.device.Gemm(1, order.pass.gates, kPlain, p.weights.Cols(0, p.dx.cols()), kPlain, 0, p.dx);
  }

  // ONNX has the gates in the order i o f g, and a second bias.
  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const int dim = c.cols, gates = kGates * dim;
    Matrix all(gates, c.weights.cols()), biases(2 * gates, 1);
    for (int place = 0; const int gate : {0, 3, 1, 2})
      all.Rows(dim * place++, dim).CopyFrom(c.weights.Rows(dim * gate, dim));
    biases.Rows(0, gates).CopyFrom(all.Cols(c.input_cols, 1));
    const auto y = g.Apply(
        "LSTM",
        {g.Transposed(c.inputs[0], {1, 0, 2}), g.Floats(all.Cols(0, c.input_cols), {1, gates, c.input_cols}),
         g.Floats(all.Cols(c.input_cols + 1, dim), {1, gates, dim}),
         g.Floats(biases.values(), {1, 2 * gates})},
        {{"hidden_size", dim}, {"direction", backward_ ? "reverse" : "forward"}});
    return g.Transposed(g.Apply("Squeeze", {y, g.Integers({1})}), {1, 0, 2});
  }

 private:
  struct Order {
    Order(const Pass& p, bool backward) : previous_rows(p.y.rows(), kNoRow) {
      for (const RowLayout::Slot& slot : p.shape.layout.Slots())
        steps.push_back({slot.first_row, slot.sequences});
      if (backward) std::ranges::reverse(steps);
      for (size_t i = 1; i < steps.size(); ++i) {
        for (int n = 0; n < std::min(steps[i].sequences, steps[i - 1].sequences); ++n)
          previous_rows[steps[i].first + n] = steps[i - 1].first + n;
      }
      const int dim = p.y.cols(), from_below = p.x.cols() + 1;
      pass = {p.weights.Cols(from_below, dim), steps, p.kept.Cols(0, kGates * dim),
              p.kept.Cols(kGates * dim, dim), p.given_frames};
      inputs = {{p.x}, p.Ones(p.y.rows(), p.x.cols()), {p.y, 0, from_below, previous_rows}};
    }

    std::vector<StepRows> steps;
    std::vector<int> previous_rows;
    std::vector<Block> inputs;
    LstmPass pass;
  };

  bool backward_;
};

}  // namespace

Tensor Lstm(const Tensor& x, Parameter& weights, bool backward) {
  return x.graph().Add(std::make_shared<LstmOp>(backward), {x}, weights.values.rows() / LstmOp::kGates,
                       &weights);
}

}  // namespace jebena
