#include "ops/ops.h"

namespace jebena {
namespace {

class MdlstmOp final : public Op {
 public:
  explicit MdlstmOp(size_t weights) : weights_(weights) {}

  const char* name() const override { return "Mdlstm"; }
  TimeMap time_map() const override { return {TimeMap::kSequence}; }

  Needs NeedsAt(const Site& site) const override {
    return {.keeps_inputs = true,
            .kept_rows = DiagonalScan::kDirections * site.output.rows(),
            .kept_cols = MdlstmPass::StateCols(site.inputs[0]->cols, site.output.cols),
            .temporary = weights_,
            .products = static_cast<int64_t>(weights_) * site.output.rows(),
            .rounds = false};
  }

  void Forward(Pass& p) const override { p.device.Mdlstm(Scan(p), p.x, p.y); }

  void Backward(Pass& p, Gradients& gradients) const override {
    const MatrixView gradient(p.backward_temporary, p.weights.rows(), p.weights.cols());
    p.device.MdlstmBackward(Scan(p), p.x, p.dy, p.dx, gradient);
    if (p.learns) gradients.Add(p.parameter, gradient);
  }

 private:
  struct Grid : ImageGrid {
    explicit Grid(const Pass& p) : ImageGrid(p.shape.layout.Grid(p.shape.heights)) {}
  };

  static MdlstmPass Scan(Pass& p) { return {p.weights, &p.State<Grid>(), p.kept}; }

  size_t weights_;
};

}  // namespace

Tensor Mdlstm(const Tensor& x, Parameter& weights) {
  const int dim = weights.values.rows() / (DiagonalScan::kDirections * MdlstmPass::kGates);
  return x.graph().Add(std::make_shared<MdlstmOp>(weights.values.values().size()), {x}, dim, &weights);
}

}  // namespace jebena
