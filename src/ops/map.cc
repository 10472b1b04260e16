// Any element-wise formula.
#include "ops/ops.h"

namespace jebena {
namespace {

// A formula that is evaluated on these writes itself as ONNX.
namespace symbolic {

struct Real {
  Real(OnnxGraph& graph, OnnxGraph::Value value) : graph(&graph), value(std::move(value)) {}
  Real(float constant) : constant(constant) {}  // NOLINT(google-explicit-constructor)

  OnnxGraph* graph = nullptr;
  OnnxGraph::Value value;
  float constant = 0;
};

Real Apply(const char* op, const std::vector<Real>& operands) {
  OnnxGraph& graph = *std::ranges::find_if(operands, &Real::graph)->graph;
  std::vector<OnnxGraph::Value> values;
  for (const Real& operand : operands)
    values.push_back(operand.graph ? operand.value : graph.Float(operand.constant));
  return {graph, graph.Apply(op, values)};
}

[[maybe_unused]] Real operator+(const Real& p, const Real& q) { return Apply("Add", {p, q}); }
[[maybe_unused]] Real operator-(const Real& p, const Real& q) { return Apply("Sub", {p, q}); }
[[maybe_unused]] Real operator*(const Real& p, const Real& q) { return Apply("Mul", {p, q}); }
[[maybe_unused]] Real operator/(const Real& p, const Real& q) { return Apply("Div", {p, q}); }
[[maybe_unused]] Real Erf(const Real& x) { return Apply("Erf", {x}); }
[[maybe_unused]] Real Exp(const Real& x) { return Apply("Exp", {x}); }
Real MulAdd(const Real& p, const Real& q, const Real& r) { return p * q + r; }
Real Sigmoid(const Real& x) { return Apply("Sigmoid", {x}); }
Real Tanh(const Real& x) { return Apply("Tanh", {x}); }
Real Clamp(const Real& x, float lower, float upper) {
  return lower == 0 && std::isinf(upper) ? Apply("Relu", {x}) : Apply("Clip", {x, lower, upper});
}

Real Evaluate(Formula formula, const Real& x, const Real& z) {
  const float a = formula.a, b = formula.b;
  switch (formula.kind) {
#define JEBENA_FORMULA(name, inputs, value) \
  case Formula::k##name:                    \
    return value;
#include "device/formulas.inc"
#undef JEBENA_FORMULA
    default:
      return x;
  }
}

}  // namespace symbolic

class MapOp final : public Op {
 public:
  explicit MapOp(Formula formula) : formula_(formula) {}

  const char* name() const override { return Formula::kRows[formula_.kind].name; }

  Needs NeedsAt(const Site&) const override {
    const bool by_value = formula_.has_slope_in_value();
    return {.keeps_inputs = !by_value,
            .keeps_output = by_value,
            .halves = {.gives_y = !by_value, .gives_dx = true}};
  }

  void Forward(Pass& p) const override { p.device.Map(formula_, p.x, p.inputs.back().data, p.y); }

  void Backward(Pass& p, Gradients&) const override {
    const bool by_value = formula_.has_slope_in_value();
    for (size_t i = 0; i < p.inputs.size(); ++i) {
      if (p.inputs[i].gradient.empty()) continue;
      p.device.MapBackward(formula_, i == 1, by_value ? p.y : p.x, by_value ? p.y : p.inputs.back().data,
                           p.dy, p.inputs[i].gradient);
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    return symbolic::Evaluate(formula_, {c.graph, c.inputs[0]}, {c.graph, c.inputs.back()}).value;
  }

 private:
  Formula formula_;
};

}  // namespace

Tensor Map(Formula formula, const std::vector<Tensor>& inputs) {
  JEBENA_CHECK(std::ssize(inputs) == Formula::kRows[formula.kind].inputs &&
               inputs[0].cols() == inputs.back().cols());
  return inputs[0].graph().Add(std::make_shared<MapOp>(formula), inputs, inputs[0].cols());
}

}  // namespace jebena
