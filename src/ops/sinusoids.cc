#include "ops/ops.h"

namespace jebena {
namespace {

class SinusoidsOp final : public Op {
 public:
  explicit SinusoidsOp(std::vector<Wave> waves) : waves_(std::move(waves)) {}

  const char* name() const override { return "Sinusoids"; }
  bool is_constant() const override { return true; }

  void Forward(Pass& p) const override {
    Matrix host(p.y.rows(), p.y.cols());
    for (const RowLayout::Slot& slot : p.shape.layout.Slots()) {
      const std::span<float> rows(host.RowData(slot.first_row),
                                  static_cast<size_t>(slot.sequences) * host.cols());
      for (size_t i = 0; i < waves_.size(); ++i)
        rows[i] = static_cast<float>(std::sin(slot.time * waves_[i].frequency + waves_[i].phase));
      for (size_t i = waves_.size(); i < rows.size(); i += waves_.size())
        std::copy_n(rows.begin(), waves_.size(), &rows[i]);
    }
    p.device.Upload(host, p.y);
  }
  void Backward(Pass&, Gradients&) const override {}

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    constexpr int kToFloat = 1;
    OnnxGraph& g = c.graph;
    std::vector<float> frequencies, phases;
    for (int col = 0; col < c.cols; ++col) {
      frequencies.push_back(static_cast<float>(waves_[col % waves_.size()].frequency));
      phases.push_back(static_cast<float>(waves_[col % waves_.size()].phase));
    }
    const auto times = g.Apply(
        "Unsqueeze", {g.Apply("Cast", {g.Times(c.inputs[0])}, {{"to", kToFloat}}), g.Integers({0, 2})});
    return g.Apply("Sin", {g.Apply("Add", {g.Apply("Mul", {times, g.Floats(frequencies, {c.cols})}),
                                           g.Floats(phases, {c.cols})})});
  }

 private:
  std::vector<Wave> waves_;
};

}  // namespace

Tensor Sinusoids(const Tensor& x, std::vector<Wave> waves) {
  JEBENA_CHECK(!waves.empty() && x.cols() % waves.size() == 0);
  return x.graph().Add(std::make_shared<SinusoidsOp>(std::move(waves)), {x}, x.cols());
}

}  // namespace jebena
