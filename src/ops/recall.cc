#include "ops/ops.h"

namespace jebena {
namespace {

class RecallOp final : public Op {
 public:
  explicit RecallOp(AttentionMemory& memory) : memory_(memory) {}

  const char* name() const override { return "Recall"; }

  void Forward(Pass& p) const override {
    JEBENA_CHECK(p.y.rows() == 1);
    if (p.inputs.size() > 1) {
      JEBENA_CHECK(memory_.frames < memory_.keys.view().rows());
      p.device.Add(1, p.inputs[1].data, 0, memory_.keys.view().Rows(memory_.frames, 1));
      p.device.Add(1, p.inputs[2].data, 0, memory_.values.view().Rows(memory_.frames++, 1));
    }
    const MatrixView weights = memory_.weights.view().Cols(0, memory_.frames);
    const int size = p.y.cols() / weights.rows();
    std::vector<GemmOperands> scores, sums;
    for (int h = 0; h < weights.rows(); ++h) {
      const auto head = [&](MatrixView all, int rows) { return all.Rows(0, rows).Cols(h * size, size); };
      scores.push_back({head(p.x, 1), head(memory_.keys.view(), memory_.frames), weights.Rows(h, 1)});
      sums.push_back({weights.Rows(h, 1), head(memory_.values.view(), memory_.frames), head(p.y, 1)});
    }
    const ColumnRange all = {0, memory_.frames};
    p.device.GemmBatch(kPlain, kTransposed, 0, scores);
    p.device.Softmax(1 / std::sqrt(static_cast<float>(size)), {&all, 1}, weights);
    p.device.GemmBatch(kPlain, kPlain, 0, sums);
  }

  void Backward(Pass&, Gradients&) const override { JEBENA_CHECK(false); }

 private:
  AttentionMemory& memory_;
};

}  // namespace

Tensor Recall(const std::vector<Tensor>& query_key_value, AttentionMemory& memory) {
  const Tensor& query = query_key_value[0];
  return query.graph().Add(std::make_shared<RecallOp>(memory), query_key_value, query.cols());
}

}  // namespace jebena
