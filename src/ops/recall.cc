#include "ops/ops.h"

namespace jebena {
namespace {

class RecallOp final : public Op {
 public:
  explicit RecallOp(AttentionMemory& memory) : memory_(memory) {}

  const char* name() const override { return "Recall"; }

  void Forward(Pass& p) const override {
    const int rows = p.y.rows(), size = p.y.cols() / memory_.heads;
    const int sharing = rows / static_cast<int>(memory_.slots.size());
    if (p.inputs.size() > 1) {
      const int last = memory_.frames++;
      JEBENA_CHECK(sharing == 1 && last < memory_.capacity);
      for (int row = 0; const int slot : memory_.slots) {
        p.device.Add(1, p.inputs[1].data.Rows(row, 1), 0, memory_.Slot(memory_.keys, slot).Rows(last, 1));
        p.device.Add(1, p.inputs[2].data.Rows(row++, 1), 0, memory_.Slot(memory_.values, slot).Rows(last, 1));
      }
    }
    const MatrixView weights =
        memory_.weights.Reshape(p.device, memory_.heads * rows, memory_.capacity).Cols(0, memory_.frames);
    std::vector<GemmOperands> scores, sums;
    for (int h = 0; h < memory_.heads; ++h) {
      for (int first = 0; first < rows; first += sharing) {
        const int slot = memory_.slots[first / sharing];
        const auto head = [&](MatrixView all) { return all.Cols(h * size, size); };
        const MatrixView own = weights.Rows(h * rows + first, sharing);
        scores.push_back({head(p.x.Rows(first, sharing)), head(memory_.Slot(memory_.keys, slot)), own});
        sums.push_back({own, head(memory_.Slot(memory_.values, slot)), head(p.y.Rows(first, sharing))});
      }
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
