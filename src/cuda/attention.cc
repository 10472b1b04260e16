// Attention is fused in bf16. Otherwise, and for larger heads, it is the composition of device/attention.cc.
#include "cuda/kernels/attention.h"

#include <numbers>

#include "cuda/cuda_device.h"
#include "cuda/stored.h"
#include "device/attention.h"

namespace jebena::gpu {
namespace {

// The packed copies take the room of a product's gathered operands.
constexpr int64_t kMostPackedRows = 2 * kMostPackedFloats * sizeof(float) / (2 * kHeadSize * sizeof(Half));
static_assert(kMostPackedRows == AttentionPass::kMostFusedRows &&
              kHeadSize == AttentionPass::kMostFusedHeadSize &&
              kAttentionRows == AttentionPass::kFusedTileRows);

int WholeTiles(size_t rows) { return Pieces(static_cast<int>(rows), kAttentionRows) * kAttentionRows; }

int64_t PackedRows(const AttentionPass& pass, size_t sequence) {
  return int64_t{pass.heads} *
         (WholeTiles(pass.query_rows[sequence].size()) + WholeTiles(pass.key_rows[sequence].size()));
}

bool CanFuse(const AttentionPass& pass) {
  for (size_t n = 0; n < pass.query_rows.size(); ++n) {
    if (!AttentionPass::CanBeFused(pass.query_rows[n].size(), pass.key_rows[n].size(), pass.head_size(),
                                   pass.heads))
      return false;
  }
  return true;
}

// The queries or the keys of some sequences.
struct Places {
  // Returns the first place.
  int Add(const std::vector<int>& sequence) {
    const auto first = static_cast<int>(rows.size());
    rows.insert(rows.end(), sequence.begin(), sequence.end());
    rows.resize(WholeTiles(rows.size()), kNone);
    met.resize(rows.size() / kAttentionRows, {INT32_MAX, 0});
    return first;
  }

  std::vector<int> rows;
  std::vector<RowRange> met;
};

// As many sequences as there is room for.
struct SequenceGroup {
  void Add(const AttentionPass& pass, size_t n) {
    const int first_query = queries.Add(pass.query_rows[n]), first_key = keys.Add(pass.key_rows[n]);
    const auto count = static_cast<int>(pass.query_rows[n].size());
    const auto seen_by = [&](int query) {
      const auto [first, end] = pass.SeenBy(query, static_cast<int>(pass.key_rows[n].size()));
      return RowRange{first_key + first, first_key + end};
    };
    for (int top = 0; top < count; top += kAttentionRows) {
      const int bottom = std::min(top + kAttentionRows, count);
      const RowRange range = {seen_by(top).first, seen_by(bottom - 1).end};
      queries.met[(first_query + top) / kAttentionRows] = range;
      for (int tile = range.first / kAttentionRows; tile < Pieces(range.end, kAttentionRows); ++tile)
        keys.met[tile] = {std::min(keys.met[tile].first, first_query + top), first_query + bottom};
    }
    if (pass.chunk == 0) return;
    for (int query = 0; query < count; ++query) seen.push_back(seen_by(query));
    seen.resize(queries.rows.size());
  }

  Places queries, keys;
  std::vector<RowRange> seen;
};

void ForGroups(const AttentionPass& pass, FunctionRef<void(const SequenceGroup&)> use) {
  for (size_t n = 0; n < pass.query_rows.size();) {
    SequenceGroup group;
    for (int64_t rows = 0; n < pass.query_rows.size() && (rows += PackedRows(pass, n)) <= kMostPackedRows;
         ++n)
      group.Add(pass, n);
    use(group);
  }
}

struct PackedSide {
  PackedSide(Queue& queue, const AttentionPass& pass, const Places& places, ConstStoredView x,
             ConstStoredView z, ConstMatrixView y = {})
      : count(pass.heads * static_cast<int>(places.rows.size())),
        rows(queue.Send(places.rows)),
        met(queue.Send(places.met)),
        first(queue, count, kHeadSize),
        second(queue, z.empty() ? 0 : count, kHeadSize),
        terms(queue, y.empty() ? 0 : count) {
    ForElements(queue, static_cast<int>(places.rows.size()), pass.heads * kWarp,
                PackHeads{pass.head_size(), ToRead(x), ToRead(z), OnDevice(y),
                          y.empty() ? In() : OnDevice(pass.log_sums), heads(), *terms});
  }

  PackedHeads heads() const { return {*rows, *first, *second}; }
  AttentionSweep Over(const PackedSide& others, const AttentionPass& pass, Table<RowRange> seen) const {
    return {heads(),
            others.heads(),
            *met,
            seen,
            pass.head_size(),
            pass.scale(),
            pass.scale() * std::numbers::log2e_v<float>};
  }

  int count;
  Buffer<int> rows;
  Buffer<RowRange> met;
  MatrixBuffer<Half> first, second;
  Buffer<QueryTerms> terms;
};

template <class Kernel>
void LaunchSweep(Queue& queue, int heads, const Kernel& kernel) {
  queue.Launch(dim3(kernel.s.met.size(), heads), dim3(kWarp, kAttentionWarps), kernel);
}

using enum AttentionPass::Operand;

}  // namespace

void CudaDevice::Attend(const AttentionPass& pass) {
  if (!cublas_.takes_halves() || !CanFuse(pass)) return Device::Attend(pass);
  ForGroups(pass, [&](const SequenceGroup& group) {
    const Buffer<RowRange> seen = queue_.Send(group.seen);
    const PackedSide queries(queue_, pass, group.queries, pass.inputs[kQueries], {}),
        keys(queue_, pass, group.keys, pass.inputs[kKeys], pass.inputs[kValues]);
    LaunchSweep(queue_, pass.heads,
                AttendForward{queries.Over(keys, pass, *seen), OnDevice(pass.y), OnDevice(pass.log_sums)});
  });
}

void CudaDevice::AttendBackward(const AttentionPass& pass) {
  if (!cublas_.takes_halves() || !CanFuse(pass)) return Device::AttendBackward(pass);
  const EitherOut dq = ToWrite(queue_, pass.gradients[kQueries]), dk = ToWrite(queue_, pass.gradients[kKeys]),
                  dv = ToWrite(queue_, pass.gradients[kValues]);
  ForGroups(pass, [&](const SequenceGroup& group) {
    const Buffer<RowRange> seen = queue_.Send(group.seen);
    const PackedSide queries(queue_, pass, group.queries, pass.inputs[kQueries], pass.dy, pass.y),
        keys(queue_, pass, group.keys, pass.inputs[kKeys], pass.inputs[kValues]);
    if (!dq.empty()) {
      LaunchSweep(queue_, pass.heads,
                  AttendBackwards<false>{queries.Over(keys, pass, *seen), *queries.terms, dq, {}});
    }
    if (!dk.empty() || !dv.empty()) {
      LaunchSweep(queue_, pass.heads,
                  AttendBackwards<true>{keys.Over(queries, pass, *seen), *queries.terms, dk, dv});
    }
  });
}

}  // namespace jebena::gpu
