// Attention goes through each sequence in tiles of some queries and some heads. A tile's weights P are made
// in both passes and never kept, so memory is linear in the length. With S = Q K',
//
//   P = softmax(S / sqrt(size)),   O = P V;     dV += P' dO,   dP = dO V',   dQ = dS K,   dK += dS' Q.
#include "ops/ops.h"
#include "ops/rows.h"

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
    Needs needs{.keeps_inputs = true};
    needs.temporary =
        3 * Carver::Floats(queries[0], cols) + 4 * Carver::Floats(keys[0], cols) +
        2 * Carver::Floats(HeadsAtOnce(keys[0]) * std::min(kQueriesAtOnce, queries[0]), keys[0]);
    for (size_t n = 0; n < queries.size(); ++n) needs.products += 2L * queries[n] * keys[n] * cols;
    return needs;
  }

  void Forward(Pass& p) const override {
    const Rows& rows = p.State<Rows>();
    for (size_t n = 0; n < rows.queries.size(); ++n) {
      Carver carver(p.device, p.temporary);
      const Sequence s(p, carver, rows.queries[n], rows.keys[n]);
      const MatrixView o = carver.Take(s.q.rows(), s.q.cols());
      ForTiles(p, s, carver, [&](const Tile& t) {
        t.Multiply(kPlain, kPlain, 0, [&](int h) {
          return GemmOperands{t.P(h), t.OfKeys(s.v, h), t.OfQueries(o, h)};
        });
      });
      CopyRows(p.device, {o}, {p.y, rows.queries[n]});
    }
  }

  void Backward(Pass& p, Gradients&) const override {
    const Rows& rows = p.State<Rows>();
    for (size_t n = 0; n < rows.queries.size(); ++n) {
      Carver carver(p.device, p.backward_temporary);
      const Sequence s(p, carver, rows.queries[n], rows.keys[n]);
      const MatrixView dy = carver.Gather(p.dy, rows.queries[n]), dq = carver.Take(s.q.rows(), s.q.cols());
      const MatrixView dk = carver.Take(s.k.rows(), s.k.cols()), dv = carver.Take(s.k.rows(), s.k.cols());
      for (const MatrixView sum : {dk, dv}) p.device.Fill(0, sum);
      ForTiles(p, s, carver, [&](const Tile& t) {
        t.Multiply(kTransposed, kPlain, 1, [&](int h) {
          return GemmOperands{t.P(h), t.OfQueries(dy, h), t.OfKeys(dv, h)};
        });
        t.Multiply(kPlain, kTransposed, 0, [&](int h) {
          return GemmOperands{t.OfQueries(dy, h), t.OfKeys(s.v, h), t.dS(h)};
        });
        p.device.SoftmaxBackward(Scale(), t.weights, t.gradients);
        t.Multiply(kPlain, kPlain, 0, [&](int h) {
          return GemmOperands{t.dS(h), t.OfKeys(s.k, h), t.OfQueries(dq, h)};
        });
        t.Multiply(kTransposed, kPlain, 1, [&](int h) {
          return GemmOperands{t.dS(h), t.OfQueries(s.q, h), t.OfKeys(dk, h)};
        });
      });
      for (const auto& [input, sum] : {std::pair{kQueries, dq}, {kKeys, dk}, {kValues, dv}}) {
        const MatrixView gradient = p.inputs[input].gradient;
        if (!gradient.empty())
          CopyRows(p.device, {sum}, {gradient, (input == kQueries ? rows.queries : rows.keys)[n]});
      }
    }
  }

  OnnxGraph::Value ToOnnx(const OnnxCall& c) const override {
    OnnxGraph& g = c.graph;
    const auto by_head = [&](int input, const OnnxGraph::Shape& order) {
      return g.Transposed(g.Reshaped(c.inputs[input], {a_.heads, size_}), order);
    };
    auto scores =
        g.Apply("Mul", {g.Apply("MatMul", {by_head(kQueries, {0, 2, 1, 3}), by_head(kKeys, {0, 2, 3, 1})}),
                        g.Float(Scale())});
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
  static constexpr int kQueriesAtOnce = 192;

  // By sequence.
  struct Rows {
    explicit Rows(const Pass& p)
        : queries(p.shape.RowsBySequence()), keys(p.inputs[kKeys].shape->RowsBySequence()) {
      JEBENA_CHECK(p.inputs[kKeys].shape->layout == p.inputs[kValues].shape->layout);
      if (queries.size() != p.shape.heights.size())
        Fail("attention takes no images; sum over their height first");
    }

    std::vector<std::vector<int>> queries, keys;
    int most_keys = static_cast<int>(std::ranges::max(keys, {}, &std::vector<int>::size).size());
  };

  struct Sequence {
    Sequence(const Pass& p, Carver& carver, std::span<const int> queries, std::span<const int> keys)
        : q(carver.Gather(p.x, queries)),
          k(carver.Gather(p.inputs[kKeys].data, keys)),
          v(carver.Gather(p.inputs[kValues].data, keys)) {}

    MatrixView q, k, v;
  };

  // Its heads count from 0. Their weights lie one below the other, and cover only the keys that it sees.
  struct Tile {
    MatrixView OfQueries(MatrixView all, int h) const {
      return all.Rows(first_query, queries).Cols((first_head + h) * size, size);
    }
    MatrixView OfKeys(MatrixView all, int h) const {
      return all.Rows(first_key, weights.cols()).Cols((first_head + h) * size, size);
    }
    MatrixView P(int h) const { return weights.Rows(h * queries, queries); }
    MatrixView dS(int h) const { return gradients.Rows(h * queries, queries); }

    void Multiply(Transpose op_a, Transpose op_b, float beta, FunctionRef<GemmOperands(int)> of_head) const {
      std::vector<GemmOperands> batch;
      for (int h = 0; h < weights.rows() / queries; ++h) batch.push_back(of_head(h));
      device.GemmBatch(op_a, op_b, beta, batch);
    }

    Device& device;
    int size, first_head, first_query, queries, first_key;
    MatrixView weights, gradients;
  };

  float Scale() const { return 1 / std::sqrt(static_cast<float>(size_)); }

  // So that a tile stays in the cache, and still has work for several threads.
  int HeadsAtOnce(int keys) const {
    constexpr int kTileFloats = 1 << 18, kLeastHeads = 2;
    return std::min(std::max(kTileFloats / kQueriesAtOnce / keys, kLeastHeads), a_.heads);
  }

  ColumnRange Seen(int query, int keys) const {
    if (a_.chunk == 0) return {0, keys};
    const int64_t chunk = query / a_.chunk, end = std::min<int64_t>((chunk + 1) * a_.chunk, keys);
    return {static_cast<int>(a_.past < 0 ? 0 : std::clamp<int64_t>((chunk - a_.past) * a_.chunk, 0, end - 1)),
            static_cast<int>(end)};
  }

  // Calls `use` on each tile, with its weights made.
  void ForTiles(Pass& p, const Sequence& s, const Carver& rest, FunctionRef<void(const Tile&)> use) const {
    const int heads_at_once = HeadsAtOnce(p.State<Rows>().most_keys);
    // In a stream, the keys begin some whole chunks before the queries.
    const int lead = p.shape.layout.runs()[0].time - p.inputs[kKeys].shape->layout.runs()[0].time;
    for (int first = 0; first < s.q.rows(); first += kQueriesAtOnce) {
      const int queries = std::min(kQueriesAtOnce, s.q.rows() - first),
                first_key = Seen(lead + first, s.k.rows()).first;
      std::vector<ColumnRange> ranges;
      for (int query = first; query < first + queries; ++query) {
        const auto [begin, end] = Seen(lead + query, s.k.rows());
        ranges.push_back({begin - first_key, end - first_key});
      }
      for (int head = 0; head < a_.heads; head += heads_at_once) {
        Carver carver = rest;
        const int rows = std::min(heads_at_once, a_.heads - head) * queries;
        const Tile t{p.device,
                     size_,
                     head,
                     first,
                     queries,
                     first_key,
                     carver.Take(rows, ranges.back().end),
                     carver.Take(rows, ranges.back().end)};
        t.Multiply(kPlain, kTransposed, 0, [&](int h) {
          return GemmOperands{t.OfQueries(s.q, h), t.OfKeys(s.k, h), t.P(h)};
        });
        p.device.Softmax(Scale(), ranges, t.weights);
        use(t);
      }
    }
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
