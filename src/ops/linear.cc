// A product whose operand is the spliced input where it lies, with a column of ones for the bias.
#include "ops/ops.h"

namespace jebena {
namespace {

class LinearOp final : public Op {
 public:
  explicit LinearOp(const Parameter& weights) : has_bias_(weights.has_bias), weights_(weights) {}

  const char* name() const override { return "Linear"; }
  bool reads_terms() const override { return true; }
  bool takes_int8() const override { return true; }

  Needs NeedsAt(const Site& site) const override {
    Needs needs{.keeps_inputs = site.learns, .ones = site.output.rows()};
    for (const Link& link : site.links) needs.products += int64_t{link.rows} * link.cols * site.output.cols;
    if (site.links.size() == 1 && needs.products >= site.halves_from)
      needs.halves = {.takes_inputs = true, .takes_dy = true, .gives_y = true};
    return needs;
  }

  void Forward(Pass& p) const override {
    if (weights_.packed)
      return p.device.MultiplyInt8({p.y.rows(), weights_.weight_cols(), p.blocks}, *weights_.packed, p.y);
    p.device.Gemm(1, Input(p), kPlain, p.weights, kTransposed, 0, p.y);
  }

  void Backward(Pass& p, Gradients& gradients) const override {
    if (p.learns) gradients.AddProduct(p.parameter, Input(p), p.dy);
    for (size_t i = 0; i < p.bands.size(); ++i) {
      const Operands::Stack& stack = p.State<Operands>(has_bias_).stacks[i];
      const auto& [dx, beta, links] = p.bands[i];
      const int depth = static_cast<int>(links.size()) * p.dy.cols();
      if (depth > 0) {
        const BlockMatrix dy = p.dy.is_rounded() ? p.dy : BlockMatrix(dx.rows(), depth, stack.gradients);
        p.device.Gemm(1, dy, kPlain, {depth, dx.cols(), stack.weights}, kPlain, beta, dx);
      } else if (beta == 0) {
        p.device.Fill(0, dx);
      }
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto y = g.Apply(
        "MatMul", {c.inputs[0],
                   g.Transposed(g.Floats(c.weights.Cols(0, c.input_cols), {c.cols, c.input_cols}), {1, 0})});
    return has_bias_ ? g.Apply("Add", {y, g.Flat(c.weights.Cols(c.input_cols, 1))}) : y;
  }

 private:
  struct Operands {
    // A band's gradient is [dY at each of its links] times [the weights of each, stacked].
    struct Stack {
      std::vector<Block> gradients, weights;
    };

    Operands(const Pass& p, bool has_bias) : input(p.blocks) {
      if (has_bias) input.push_back(p.Ones(p.y.rows(), p.weights.cols() - 1));
      for (const Band& band : p.bands) {
        Stack& stack = stacks.emplace_back();
        for (int depth = 0; const Link& link : band.links) {
          stack.gradients.push_back({p.dy.Rows(link.row, link.rows), 0, depth});
          stack.weights.push_back({p.weights.Cols(link.col, link.cols), depth, 0});
          depth += p.dy.cols();
        }
      }
    }

    std::vector<Block> input;
    std::vector<Stack> stacks;  // By band.
  };

  BlockMatrix Input(Pass& p) const {
    if (p.x.is_rounded()) return {p.x, has_bias_};
    return {p.y.rows(), p.weights.cols(), p.State<Operands>(has_bias_).input};
  }

  bool has_bias_;
  const Parameter& weights_;
};

}  // namespace

Tensor Linear(const Tensor& x, Parameter& weights, const std::vector<int>& offsets) {
  // A part that must be summed is summed once, for all offsets. One that is shifted has ends of its own.
  std::vector<Tensor> parts = x.Parts(), spliced;
  for (Tensor& part : parts) part = part.AsShift() && offsets == std::vector{0} ? part : part.Stored();
  for (const int offset : offsets) spliced.push_back(Append(parts).Shifted(offset));
  JEBENA_CHECK(x.cols() * std::ssize(offsets) == weights.weight_cols());
  return x.graph().Add(std::make_shared<LinearOp>(weights), {Append(spliced)}, weights.rows(), &weights);
}

}  // namespace jebena
