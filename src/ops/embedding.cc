#include "device/rows.h"
#include "ops/ops.h"

namespace jebena {
namespace {

class EmbeddingOp final : public Op {
 public:
  EmbeddingOp(const Parameter& table, bool of_times) : table_(table), of_times_(of_times) {}

  const char* name() const override { return "Embedding"; }
  bool takes_indices() const override { return !of_times_; }
  bool takes_int8() const override { return !of_times_; }
  bool is_constant() const override { return of_times_; }

  void Forward(Pass& p) const override {
    for (const int index : Indices(p)) {
      if (index >= 0 && index < table_.rows()) continue;
      if (of_times_)
        Fail("the network takes whole sequences of at most {} frames; cut longer ones", table_.rows());
      Fail("{} is no index into a table of {} rows", index, table_.rows());
    }
    if (!table_.packed) return CopyRows(p.device, {p.weights, 0, 0, Indices(p)}, {p.y});
    for (int row = 0; const int index : Indices(p)) table_.packed->WidenRow(index, p.y.Row(row++));
  }

  // Round k adds the k-th use of each index, so that no two rows meet and the order is fixed.
  void Backward(Pass& p, Gradients& gradients) const override {
    struct Round {
      std::vector<int> indices, rows;
    };
    std::vector<Round> rounds;
    std::map<int, size_t> uses;
    for (int row = 0; const int index : Indices(p)) {
      const size_t use = uses[index]++;
      Round& round = use < rounds.size() ? rounds[use] : rounds.emplace_back();
      round.indices.push_back(index);
      round.rows.push_back(row++);
    }
    static constexpr float kOnes[] = {1, 1};
    const MatrixView sum = gradients.Open(p.parameter);
    for (const Round& round : rounds) {
      const Block terms[] = {{sum, 0, 0, round.indices}, {p.dy, 0, 0, round.rows}};
      const Target target{sum, round.indices};
      p.device.Combine({kOnes, 1, 2}, terms, {&target, 1});
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    return c.graph.Apply(
        "Gather", {c.graph.Floats(c.weights, {c.weights.rows(), c.cols}),
                   of_times_ ? c.graph.Apply("Unsqueeze", {c.graph.Times(c.inputs[0]), c.graph.Integers({0})})
                             : c.inputs[0]});
  }

 private:
  struct Times : std::vector<int> {
    explicit Times(const Pass& p) : vector(p.y.rows()) {
      for (const RowLayout::Slot& slot : p.shape.layout.Slots())
        std::fill_n(begin() + slot.first_row, slot.sequences, slot.time);
    }
  };

  std::span<const int> Indices(Pass& p) const { return of_times_ ? p.State<Times>() : p.inputs[0].indices; }

  const Parameter& table_;
  bool of_times_;
};

}  // namespace

Tensor Embed(const Tensor& indices, Parameter& table) {
  return indices.graph().Add(std::make_shared<EmbeddingOp>(table, false), {indices}, table.cols(), &table);
}

Tensor EmbedTimes(const Tensor& x, Parameter& table) {
  return x.graph().Add(std::make_shared<EmbeddingOp>(table, true), {x}, table.cols(), &table);
}

}  // namespace jebena
