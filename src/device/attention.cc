// Attention as batches of products and a softmax, in tiles of some queries and some heads.
#include "device/attention.h"

#include "device/cpu/attention.h"
#include "device/rows.h"

namespace jebena {
namespace {

constexpr int kQueriesAtOnce = 256;

// So that a tile fills a GPU, and stays in its cache.
int HeadsAtOnce(int heads, int keys) {
  constexpr int kTileFloats = 1 << 21, kLeastHeads = 2;
  return std::min(std::max(kTileFloats / kQueriesAtOnce / keys, kLeastHeads), heads);
}

// Its heads count from 0. Their weights lie one below the other, and cover only the keys that it sees.
struct AttentionTile {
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

// One sequence, with its rows gathered.
struct AttendedSequence {
  AttendedSequence(Device& device, const AttentionPass& pass, size_t n)
      : device(device),
        pass(pass),
        carver(device, pass.workspace),
        q(carver.Gather(pass.inputs[AttentionPass::kQueries], pass.query_rows[n])),
        k(carver.Gather(pass.inputs[AttentionPass::kKeys], pass.key_rows[n])),
        v(carver.Gather(pass.inputs[AttentionPass::kValues], pass.key_rows[n])) {}

  // Calls `use` on each tile, with its weights made.
  void ForTiles(FunctionRef<void(const AttentionTile&)> use) const {
    const int heads_at_once = HeadsAtOnce(
        pass.heads, static_cast<int>(std::ranges::max(pass.key_rows, {}, &std::vector<int>::size).size()));
    for (int first = 0; first < q.rows(); first += kQueriesAtOnce) {
      const int queries = std::min(kQueriesAtOnce, q.rows() - first),
                first_key = pass.SeenBy(first, k.rows()).first;
      std::vector<ColumnRange> ranges;
      for (int query = first; query < first + queries; ++query) {
        const auto [begin, end] = pass.SeenBy(query, k.rows());
        ranges.push_back({begin - first_key, end - first_key});
      }
      for (int head = 0; head < pass.heads; head += heads_at_once) {
        Carver rest = carver;
        const int rows = std::min(heads_at_once, pass.heads - head) * queries, cols = ranges.back().end;
        const AttentionTile t{device,
                              pass.head_size(),
                              head,
                              first,
                              queries,
                              first_key,
                              rest.Take(rows, cols),
                              rest.Take(rows, cols)};
        t.Multiply(kPlain, kTransposed, 0, [&](int h) {
          return GemmOperands{t.OfQueries(q, h), t.OfKeys(k, h), t.P(h)};
        });
        device.Softmax(pass.scale(), ranges, t.weights);
        use(t);
      }
    }
  }

  Device& device;
  const AttentionPass& pass;
  Carver carver;
  MatrixView q, k, v;
};

}  // namespace

size_t AttentionPass::WorkspaceFloats(int queries, int keys, int cols, int heads) {
  return std::max(3 * Carver::Floats(queries, cols) + 4 * Carver::Floats(keys, cols) +
                      2 * Carver::Floats(HeadsAtOnce(heads, keys) * std::min(kQueriesAtOnce, queries), keys),
                  heads * cpu::HeadWorkspaceFloats(queries, keys, cols / heads));
}

void Device::Attend(const AttentionPass& pass) {
  for (size_t n = 0; n < pass.query_rows.size(); ++n) {
    AttendedSequence s(*this, pass, n);
    const MatrixView y = s.carver.Take(s.q.rows(), s.q.cols());
    s.ForTiles([&](const AttentionTile& t) {
      t.Multiply(kPlain, kPlain, 0, [&](int h) {
        return GemmOperands{t.P(h), t.OfKeys(s.v, h), t.OfQueries(y, h)};
      });
    });
    CopyRows(*this, {y}, {pass.y, pass.query_rows[n]});
  }
}

void Device::AttendBackward(const AttentionPass& pass) {
  for (size_t n = 0; n < pass.query_rows.size(); ++n) {
    AttendedSequence s(*this, pass, n);
    const MatrixView dy = s.carver.Gather(pass.dy, pass.query_rows[n]),
                     dq = s.carver.Take(s.q.rows(), s.q.cols());
    const MatrixView dk = s.carver.Take(s.k.rows(), s.k.cols()), dv = s.carver.Take(s.k.rows(), s.k.cols());
    for (const MatrixView sum : {dk, dv}) Fill(0, sum);
    s.ForTiles([&](const AttentionTile& t) {
      t.Multiply(kTransposed, kPlain, 1, [&](int h) {
        return GemmOperands{t.P(h), t.OfQueries(dy, h), t.OfKeys(dv, h)};
      });
      t.Multiply(kPlain, kTransposed, 0, [&](int h) {
        return GemmOperands{t.OfQueries(dy, h), t.OfKeys(s.v, h), t.dS(h)};
      });
      SoftmaxBackward(pass.scale(), t.weights, t.gradients);
      t.Multiply(kPlain, kPlain, 0, [&](int h) {
        return GemmOperands{t.dS(h), t.OfKeys(s.k, h), t.OfQueries(dq, h)};
      });
      t.Multiply(kTransposed, kPlain, 1, [&](int h) {
        return GemmOperands{t.dS(h), t.OfQueries(s.q, h), t.OfKeys(dk, h)};
      });
    });
    for (int input = 0; const MatrixView sum : {dq, dk, dv}) {
      const auto& rows = input == AttentionPass::kQueries ? pass.query_rows : pass.key_rows;
      if (const MatrixView gradient = pass.gradients[input++]; !gradient.empty())
        CopyRows(*this, {sum}, {gradient, rows[n]});
    }
  }
}

}  // namespace jebena
