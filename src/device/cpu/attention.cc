// Fused attention, after Dao et al. (arXiv 2205.14135). A thread takes one head of one sequence. It packs a
// block of keys once and passes the queries by it, so a tile of weights never leaves its cache.
//
// Going forward, each query has the largest score and the sum of exponentials so far, and its output is
// scaled down when the largest grows. The backward pass gets P at once from the log of the whole sum, and
//
//   dS = scale P (dP - dY . Y).
#include "device/cpu/attention.h"

#include "device/attention.h"
#include "device/cpu/cpu_device.h"
#include "device/cpu/factor.h"

namespace jebena {
namespace {

using cpu::Factor, cpu::Range;

constexpr int kKeysAtOnce = 288, kQueriesForward = cpu::kStripRows, kQueriesBackward = 2 * cpu::kStripRows;

// Without memory, it only measures.
struct HeadWorkspace {
  HeadWorkspace(float* memory, int queries, int keys, int size) {
    const auto take = [&](int rows, int cols) {
      const int stride = cpu::Pieces(cols, 16) * 16;
      const size_t place = std::exchange(floats, floats + static_cast<size_t>(rows) * stride);
      return MatrixView(memory == nullptr ? nullptr : memory + place, rows, cols, stride);
    };
    const int block = std::min(keys, kKeysAtOnce), tile = std::min(queries, kQueriesBackward);
    for (MatrixView* matrix : {&q, &y, &dq}) *matrix = take(queries, size);
    for (MatrixView* matrix : {&k, &v, &dk, &dv}) *matrix = take(block, size);
    for (MatrixView* matrix : {&p, &ds}) *matrix = take(tile, block);
    rows = take(2, queries);
    panels =
        take(4, std::max(Factor::MostFloats(size, block), Factor::MostFloats(std::max(block, tile), size)));
  }

  MatrixView q, y, dq;  // y holds dY in the backward pass.
  MatrixView k, v, dk, dv, p, ds, rows, panels;
  size_t floats = 0;
};

class Head {
 public:
  Head(const cpu::Kernels& kernels, const cpu::Multiplier& multiplier, const AttentionPass& pass,
       int sequence, int head, float* memory, float* strip)
      : kernels_(kernels),
        multiplier_(multiplier),
        pass_(pass),
        head_(head),
        queries_(pass.query_rows[sequence]),
        keys_(pass.key_rows[sequence]),
        w_(memory, static_cast<int>(queries_.size()), num_keys(), size_),
        strip_(strip) {
    Gather(pass.inputs[AttentionPass::kQueries], queries_, w_.q);
  }

  void Forward() const {
    const std::span<float> tops = w_.rows.Row(0), sums = w_.rows.Row(1);
    std::ranges::fill(tops, -INFINITY);
    std::ranges::fill(sums, 0);
    Clear(w_.y);
    ForKeyBlocks([&](Range keys, ConstMatrixView k, ConstMatrixView v) {
      const Factor by_keys = Packed(0, k, kTransposed), by_values = Packed(1, v, kPlain);
      ForTiles(keys, kQueriesForward, [&](Range some) {
        const MatrixView p = Corner(w_.p, some, keys), y = RowsOf(w_.y, some);
        by_keys.Multiply(RowsOf(w_.q, some), kPlain, 0, p, strip_);
        for (int r = 0, query = some.begin; query < some.end; ++r, ++query)
          kernels_.weigh_keys(pass_.scale(), Seen(query, keys), p.Row(r), tops[query], sums[query], y.Row(r));
        by_values.Multiply(p, kPlain, 1, y, strip_);
      });
    });
    for (int query = 0; const int row : queries_) {
      kernels_.add(1 / sums[query], w_.y.Rows(query, 1), 0, w_.y.Rows(query, 1));
      pass_.log_sums(row, head_) = pass_.scale() * tops[query] + std::log(sums[query]);
      ++query;
    }
    Scatter(w_.y, queries_, pass_.y);
  }

  void Backward() const {
    const std::span<float> means = w_.rows.Row(0);
    const MatrixView dy = w_.y;
    Gather(pass_.dy, queries_, dy);
    Gather(pass_.y, queries_, w_.dq);
    for (int query = 0; query < dy.rows(); ++query)
      means[query] = kernels_.sum_row(dy.RowData(query), w_.dq.RowData(query), size_).product;
    Clear(w_.dq);
    ForKeyBlocks([&](Range keys, ConstMatrixView k, ConstMatrixView v) {
      const Factor by_keys = Packed(0, k, kTransposed), by_values = Packed(1, v, kTransposed),
                   to_queries = Packed(2, k, kPlain);
      const MatrixView dk = w_.dk.Rows(0, keys.size()), dv = w_.dv.Rows(0, keys.size());
      for (const MatrixView sum : {dk, dv}) Clear(sum);
      ForTiles(keys, kQueriesBackward, [&](Range some) {
        const MatrixView p = Corner(w_.p, some, keys), ds = Corner(w_.ds, some, keys);
        by_keys.Multiply(RowsOf(w_.q, some), kPlain, 0, p, strip_);
        by_values.Multiply(RowsOf(dy, some), kPlain, 0, ds, strip_);
        for (int r = 0, query = some.begin; query < some.end; ++r, ++query) {
          kernels_.weigh_keys_backward(pass_.scale(), Seen(query, keys),
                                       pass_.log_sums(queries_[query], head_), means[query], p.Row(r),
                                       ds.Row(r));
        }
        to_queries.Multiply(ds, kPlain, 1, RowsOf(w_.dq, some), strip_);
        Packed(3, RowsOf(dy, some), kPlain).Multiply(p, kTransposed, 1, dv, strip_);
        Packed(3, RowsOf(w_.q, some), kPlain).Multiply(ds, kTransposed, 1, dk, strip_);
      });
      Scatter(dk, keys_.subspan(keys.begin, keys.size()), pass_.gradients[AttentionPass::kKeys]);
      Scatter(dv, keys_.subspan(keys.begin, keys.size()), pass_.gradients[AttentionPass::kValues]);
    });
    Scatter(w_.dq, queries_, pass_.gradients[AttentionPass::kQueries]);
  }

 private:
  static MatrixView RowsOf(MatrixView all, Range rows) { return all.Rows(rows.begin, rows.size()); }
  static MatrixView Corner(MatrixView all, Range rows, Range cols) {
    return all.Rows(0, rows.size()).Cols(0, cols.size());
  }
  static void Clear(MatrixView matrix) { std::fill(matrix.data(), matrix.RowData(matrix.rows()), 0); }

  int num_keys() const { return static_cast<int>(keys_.size()); }
  ConstMatrixView OfHead(ConstMatrixView all) const { return all.Cols(head_ * size_, size_); }
  MatrixView OfHead(MatrixView all) const { return all.Cols(head_ * size_, size_); }

  void Gather(ConstMatrixView all, std::span<const int> rows, MatrixView own) const {
    kernels_.gather(OfHead(all), rows, own);
  }
  void Scatter(ConstMatrixView own, std::span<const int> rows, MatrixView all) const {
    if (!all.empty()) kernels_.scatter(own, rows, OfHead(all));
  }

  Factor Packed(int place, ConstMatrixView b, Transpose op) const {
    const Factor factor(kernels_, multiplier_, op ? b.cols() : b.rows(), op ? b.rows() : b.cols(),
                        w_.panels.RowData(place));
    factor.Pack(b, op);
    return factor;
  }

  // Counted from the first of those keys; it may be empty.
  ColumnRange Seen(int query, Range keys) const {
    const auto [first, end] = pass_.SeenBy(query, num_keys());
    return {std::clamp(first - keys.begin, 0, keys.size()), std::clamp(end - keys.begin, 0, keys.size())};
  }

  void ForKeyBlocks(FunctionRef<void(Range keys, ConstMatrixView k, ConstMatrixView v)> use) const {
    const cpu::Partition blocks(num_keys(), kKeysAtOnce, cpu::kWidestPanel);
    for (int i = 0; i < blocks.count; ++i) {
      const auto rows = keys_.subspan(blocks[i].begin, blocks[i].size());
      const MatrixView k = w_.k.Rows(0, blocks[i].size()), v = w_.v.Rows(0, blocks[i].size());
      Gather(pass_.inputs[AttentionPass::kKeys], rows, k);
      Gather(pass_.inputs[AttentionPass::kValues], rows, v);
      use(blocks[i], k, v);
    }
  }

  // Of the queries that see any of those keys.
  void ForTiles(Range keys, int most, FunctionRef<void(Range)> use) const {
    Range seeing{0, w_.q.rows()};
    while (seeing.size() > 0 && Seen(seeing.begin, keys).end == 0) ++seeing.begin;
    while (seeing.size() > 0 && Seen(seeing.end - 1, keys).first == keys.size()) --seeing.end;
    if (seeing.size() == 0) return;
    const cpu::Partition tiles(seeing.size(), most, cpu::kRowUnit);
    for (int i = 0; i < tiles.count; ++i) use({seeing.begin + tiles[i].begin, seeing.begin + tiles[i].end});
  }

  const cpu::Kernels& kernels_;
  const cpu::Multiplier& multiplier_;
  const AttentionPass& pass_;
  int head_, size_ = pass_.head_size();
  std::span<const int> queries_, keys_;
  HeadWorkspace w_;
  float* strip_;
};

int Longest(std::span<const std::vector<int>> sequences) {
  size_t longest = 0;
  for (const std::vector<int>& rows : sequences) longest = std::max(longest, rows.size());
  return static_cast<int>(longest);
}

}  // namespace

size_t cpu::HeadWorkspaceFloats(int queries, int keys, int size) {
  return HeadWorkspace(nullptr, queries, keys, size).floats;
}

// There is a workspace for each head, so that many threads can work.
void CpuDevice::RunHeads(const AttentionPass& pass, bool backward) {
  const size_t floats =
      cpu::HeadWorkspaceFloats(Longest(pass.query_rows), Longest(pass.key_rows), pass.head_size());
  const int tasks = static_cast<int>(pass.query_rows.size()) * pass.heads;
  std::atomic<int> next = 0;
  Run(std::min(pool_.size(), pass.heads), [&](int place, int worker) {
    for (int task = next++; task < tasks; task = next++) {
      const int sequence = task / pass.heads;
      const Head head(kernels_, multiplier(), pass, sequence, task % pass.heads,
                      pass.workspace + place * floats, strips_.view().RowData(worker));
      backward ? head.Backward() : head.Forward();
    }
  });
}

}  // namespace jebena
