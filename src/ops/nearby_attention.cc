// Kaldi's restricted attention. Input k is the frame at the k-th offset. With a row for each head of each
// frame,
//
//   s_k = scale (query . key_k) + bias_k,   w = softmax(s),   y = [sum_k w_k value_k, w].
#include "device/rows.h"
#include "ops/ops.h"

namespace jebena {
namespace {

class NearbyAttentionOp final : public Op {
 public:
  explicit NearbyAttentionOp(const NearbyAttention& a) : a_(a) {}

  const char* name() const override { return "NearbyAttention"; }

  Needs NeedsAt(const Site& site) const override {
    const int rows = site.output.rows() * a_.heads, widest = std::max(a_.key_dim, a_.value_dim);
    return {.keeps_inputs = true,
            .kept_rows = rows,
            .kept_cols = a_.span(),
            .temporary = Carver::Floats(rows, widest) + Carver::Floats(rows, a_.span()),
            .ones = widest};
  }

  void Forward(Pass& p) const override {
    const MatrixView weights = p.kept, y = InRowsOf(a_.head_outputs(), p.y);
    const Heads own = Cut(p.inputs[a_.left].data);
    p.device.Add(1, own.biases, 0, weights);
    for (int k = 0; k < a_.span(); ++k)
      AddDots(p, a_.scale, own.queries, Cut(p.inputs[k].data).keys, weights.Cols(k, 1), p.temporary);
    const ColumnRange all{0, a_.span()};
    p.device.Softmax(1, {&all, 1}, weights);
    for (int k = 0; k < a_.span(); ++k) {
      AddScaled(p, weights.Cols(k, 1), Cut(p.inputs[k].data).values, k == 0 ? 0 : 1, y.Cols(0, a_.value_dim),
                p.temporary);
    }
    if (a_.gives_weights) p.device.Add(1, weights, 0, y.Cols(a_.value_dim, a_.span()));
  }

  void Backward(Pass& p, Gradients&) const override {
    const MatrixView dy = InRowsOf(a_.head_outputs(), p.dy), d_values = dy.Cols(0, a_.value_dim);
    const MatrixView ds = Carver(p.device, p.backward_temporary).Take(dy.rows(), a_.span());
    float* const space = p.backward_temporary + Carver::Floats(dy.rows(), a_.span());
    a_.gives_weights ? p.device.Add(1, dy.Cols(a_.value_dim, a_.span()), 0, ds) : p.device.Fill(0, ds);
    for (int k = 0; k < a_.span(); ++k)
      AddDots(p, 1, d_values, Cut(p.inputs[k].data).values, ds.Cols(k, 1), space);
    p.device.SoftmaxBackward(1, p.kept, ds);

    for (const Pass::Input& input : p.inputs) p.device.Fill(0, input.gradient);
    const Heads own = Cut(p.inputs[a_.left].data), d_own = Cut(p.inputs[a_.left].gradient);
    p.device.Add(1, ds, 0, d_own.biases);
    p.device.Add(a_.scale, ds, 0, ds);
    for (int k = 0; k < a_.span(); ++k) {
      const Heads gradient = Cut(p.inputs[k].gradient);
      AddScaled(p, p.kept.Cols(k, 1), d_values, 0, gradient.values, space);
      AddScaled(p, ds.Cols(k, 1), own.queries, 0, gradient.keys, space);
      AddScaled(p, ds.Cols(k, 1), Cut(p.inputs[k].data).keys, 1, d_own.queries, space);
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& call) const override {
    OnnxGraph& g = call.graph;
    const auto part = [&](int k, int first, int cols) {
      return g.Slice(g.Reshaped(call.inputs[k], {a_.heads, a_.head_inputs()}), 3, first, first + cols);
    };
    const int query = a_.key_dim + a_.value_dim;
    const auto queries = g.Apply("Mul", {part(a_.left, query, a_.key_dim), g.Float(a_.scale)});
    std::vector<OnnxGraph::Value> scores(a_.span()), terms(a_.span());
    for (int k = 0; k < a_.span(); ++k)
      scores[k] = g.Apply("ReduceSum", {g.Apply("Mul", {queries, part(k, 0, a_.key_dim)}), g.Integers({3})});
    const auto weights = g.Apply("Softmax", {g.Apply("Add", {g.Apply("Concat", scores, {{"axis", 3}}),
                                                             part(a_.left, query + a_.key_dim, a_.span())})});
    for (int k = 0; k < a_.span(); ++k)
      terms[k] = g.Apply("Mul", {g.Slice(weights, 3, k, k + 1), part(k, a_.key_dim, a_.value_dim)});
    const auto y = g.Apply("Sum", terms);
    return g.Reshaped(a_.gives_weights ? g.Apply("Concat", {y, weights}, {{"axis", 3}}) : y, {call.cols});
  }

 private:
  struct Heads {
    MatrixView keys, values, queries, biases;
  };

  Heads Cut(MatrixView frames) const {
    const MatrixView rows = InRowsOf(a_.head_inputs(), frames);
    const int query = a_.key_dim + a_.value_dim;
    return {rows.Cols(0, a_.key_dim), rows.Cols(a_.key_dim, a_.value_dim), rows.Cols(query, a_.key_dim),
            rows.Cols(query + a_.key_dim, a_.span())};
  }

  // To each row of a column, `scale` times the dot product of those rows of x and z.
  static void AddDots(Pass& p, float scale, ConstMatrixView x, ConstMatrixView z, MatrixView column,
                      float* space) {
    const MatrixView products = Carver(p.device, space).Take(x.rows(), x.cols());
    p.device.Multiply(x, z, products);
    p.device.Gemm(scale, products, kPlain, p.ones.Rows(0, x.cols()), kPlain, 1, column);
  }

  // y = diag(column) x + beta y.
  static void AddScaled(Pass& p, ConstMatrixView column, ConstMatrixView x, float beta, MatrixView y,
                        float* space) {
    const MatrixView scaled = beta == 0 ? y : Carver(p.device, space).Take(x.rows(), x.cols());
    p.device.Add(1, x, 0, scaled);
    p.device.ScaleRows(column, scaled);
    if (beta != 0) p.device.Add(1, scaled, beta, y);
  }

  NearbyAttention a_;
};

}  // namespace

Tensor AttendNearby(const Tensor& x, const NearbyAttention& a) {
  JEBENA_CHECK(x.cols() == a.heads * a.head_inputs());
  std::vector<int> offsets;
  for (int k = -a.left; k <= a.right; ++k) offsets.push_back(k * a.stride);
  return x.graph().Add(std::make_shared<NearbyAttentionOp>(a), AtOffsets(x, offsets),
                       a.heads * a.head_outputs());
}

}  // namespace jebena
