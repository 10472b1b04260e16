#include "device/attention.h"

#include "ops/ops.h"

namespace jebena {
namespace {

class AttentionOp final : public Op {
 public:
  AttentionOp(const Attention& attention, int cols) : a_(attention), size_(cols / attention.heads) {}

  const char* name() const override { return "Attention"; }
  TimeMap time_map() const override {
    return {.reach = TimeMap::kSequence, .chunk = a_.chunk, .past = a_.past};
  }

  Needs NeedsAt(const Site& site) const override {
    const std::vector<int> queries = site.output.layout.Lengths(),
                           keys = site.inputs[kKeys]->layout.Lengths();
    const int cols = site.output.cols;
    Needs needs{.keeps_inputs = true,
                .keeps_output = true,
                .kept_rows = site.output.rows(),
                .kept_cols = a_.heads,
                .temporary = AttentionPass::WorkspaceFloats(queries[0], keys[0], cols, a_.heads)};
    for (size_t n = 0; n < queries.size(); ++n) needs.products += 2L * queries[n] * keys[n] * cols;
    needs.more_floats = needs.products / size_ + 4L * site.output.rows() * cols;
    // The output stays in floats: the backward pass subtracts dY . Y, and rounding would bias that.
    if (size_ % 2 == 0 && AttentionPass::CanBeFused(queries[0], keys[0], size_, a_.heads))
      needs.halves = {.takes_inputs = true, .gives_dx = true};
    return needs;
  }

  void Forward(Pass& p) const override { p.device.Attend(PassOf(p, p.temporary)); }
  void Backward(Pass& p, Gradients&) const override {
    p.device.AttendBackward(PassOf(p, p.backward_temporary));
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto by_head = [&](int input, const OnnxGraph::Shape& order) {
      return g.Transposed(g.Reshaped(c.inputs[input], {a_.heads, size_}), order);
    };
    auto scores =
        g.Apply("Mul", {g.Apply("MatMul", {by_head(kQueries, {0, 2, 1, 3}), by_head(kKeys, {0, 2, 3, 1})}),
                        g.Float(1 / std::sqrt(static_cast<float>(size_)))});
    if (a_.chunk > 0) {
      const auto chunks = [&](int input) {
        return g.Apply("Div", {g.Times(c.inputs[input]), g.Integer(a_.chunk)});
      };
      const auto ago =
          g.Apply("Sub", {g.Apply("Unsqueeze", {chunks(kQueries), g.Integers({1})}), chunks(kKeys)});
      const auto seen = g.Apply(
          "Equal", {ago, g.Apply("Clip", {ago, g.Integer(0), g.Integer(a_.past < 0 ? INT32_MAX : a_.past)})});
      scores = g.Apply("Where", {seen, scores, g.Float(-1e30F)});
    }
    const auto y = g.Apply("MatMul", {g.Apply("Softmax", {scores}), by_head(kValues, {0, 2, 1, 3})});
    return g.Reshaped(g.Transposed(y, {0, 2, 1, 3}), {c.cols});
  }

 private:
  enum Input { kQueries, kKeys, kValues };

  // By sequence.
  struct Rows {
    explicit Rows(const Pass& p)
        : queries(p.shape.RowsBySequence()), keys(p.inputs[kKeys].shape->RowsBySequence()) {
      JEBENA_CHECK(p.inputs[kKeys].shape->layout == p.inputs[kValues].shape->layout);
      if (queries.size() != p.shape.heights.size())
        Fail("attention takes no images; sum over their height first");
    }

    std::vector<std::vector<int>> queries, keys;
  };

  AttentionPass PassOf(Pass& p, float* workspace) const {
    const Rows& rows = p.State<Rows>();
    const auto& in = p.inputs;
    return {.heads = a_.heads,
            .chunk = a_.chunk,
            .past = a_.past,
            .lead = p.shape.layout.runs()[0].time - in[kKeys].shape->layout.runs()[0].time,
            .query_rows = rows.queries,
            .key_rows = rows.keys,
            .inputs = {in[kQueries].data, in[kKeys].data, in[kValues].data},
            .y = p.y,
            .log_sums = p.kept,
            .workspace = workspace,
            .dy = p.dy,
            .gradients = {in[kQueries].gradient, in[kKeys].gradient, in[kValues].gradient}};
  }

  Attention a_;
  int size_;  // Of a head.
};

}  // namespace

Tensor Attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Attention& attention) {
  const int cols = queries.cols();
  JEBENA_CHECK(keys.cols() == cols && values.cols() == cols && attention.heads > 0 && attention.chunk >= 0);
  if (cols % attention.heads != 0)
    Fail("a dimension of {} cannot be shared among {} heads", cols, attention.heads);
  return queries.graph().Add(std::make_shared<AttentionOp>(attention, cols), {queries, keys, values}, cols);
}

}  // namespace jebena
