// The chain numerator.
#include "cuda/cuda_device.h"
#include "cuda/launch.h"
#include "cuda/lists.h"
#include "cuda/trellis_schedule.h"

namespace jebena::gpu {
namespace {

HostLists<Neighbour> ListEdges(const TrellisSchedule& schedule, int TrellisEdge::*own,
                               int TrellisEdge::*other) {
  const std::vector<TrellisEdge>& edges = schedule.edges;
  return {schedule.nodes(), edges.size(), [&](size_t i) { return edges[i].*own; },
          [&](size_t i) {
            return Neighbour{edges[i].*other, static_cast<int>(i)};
          }};
}

// A list of arcs for each element that has any.
HostLists<int> ArcsByElement(const std::vector<Trellis::Arc>& arcs) {
  int rows = 0, cols = 0, elements = 0;
  for (const Trellis::Arc& arc : arcs) {
    rows = std::max(rows, arc.row + 1);
    cols = std::max(cols, arc.col + 1);
  }
  const HostLists<int> by_row = GroupNumbers(rows, arcs.size(), [&](size_t i) { return arcs[i].row; });
  std::vector<int> element_of(arcs.size()), last_in_col(cols, kNone);
  for (int row = 0; row < rows; ++row) {
    for (const int first_in_row = elements; const int i : by_row[row]) {
      int& element = last_in_col[arcs[i].col];
      if (element < first_in_row) element = elements++;
      element_of[i] = element;
    }
  }
  return GroupNumbers(elements, arcs.size(), [&](size_t i) { return element_of[i]; });
}

int WidestLevel(const TrellisSchedule& schedule) {
  int widest = 0;
  for (size_t l = 1; l < schedule.first_node.size(); ++l)
    widest = std::max(widest, schedule.first_node[l] - schedule.first_node[l - 1]);
  return widest;
}

struct TrellisTables {
  explicit TrellisTables(const Trellis& trellis)
      : schedule(trellis), by_element(ArcsByElement(trellis.arcs)) {}

  TrellisSchedule schedule;
  HostLists<Neighbour> incoming = ListEdges(schedule, &TrellisEdge::to, &TrellisEdge::from);
  HostLists<Neighbour> outgoing = ListEdges(schedule, &TrellisEdge::from, &TrellisEdge::to);
  HostLists<int> by_element;
};

}  // namespace

struct CudaDevice::TrellisCopy {
  TrellisCopy(Queue& queue, std::shared_ptr<const TrellisTables> tables)
      : host(std::move(tables)),
        segments(host->schedule.segments()),
        nodes(host->schedule.nodes()),
        threads(std::min(Pieces(WidestLevel(host->schedule), kWarp) * kWarp, kBlockThreads)),
        first_level(queue.Send(host->schedule.first_level)),
        first_node(queue.Send(host->schedule.first_node)),
        edges(queue.Send(host->schedule.edges)),
        arcs(queue.Send(host->schedule.arcs)),
        incoming(queue, host->incoming),
        outgoing(queue, host->outgoing),
        by_element(queue, host->by_element) {}

  std::shared_ptr<const TrellisTables> host;
  int segments, nodes, threads;
  Buffer<int> first_level, first_node;
  Buffer<TrellisEdge> edges;
  Buffer<TrellisArc> arcs;
  ListBuffers<Neighbour> incoming, outgoing;
  ListBuffers<int> by_element;
};

void CudaDevice::Prepare(Trellis& trellis) const {
  trellis.tables = std::make_shared<TrellisTables>(trellis);
}

const CudaDevice::TrellisCopy& CudaDevice::CopyOf(const Trellis& trellis) {
  JEBENA_CHECK(!trellis.final_log_weights.empty());
  if (trellis_ == nullptr || trellis_->host != trellis.tables) {
    trellis_.reset();
    trellis_ = std::make_shared<TrellisCopy>(
        queue_, trellis.tables ? std::static_pointer_cast<const TrellisTables>(trellis.tables)
                               : std::make_shared<TrellisTables>(trellis));
  }
  return *trellis_;
}

void CudaDevice::ForwardBackward(const Trellis& trellis, ConstMatrixView scores, std::span<float> posteriors,
                                 double* log_probability) {
  JEBENA_CHECK(posteriors.size() == trellis.arcs.size());
  const TrellisCopy& copy = CopyOf(trellis);
  const auto edges = static_cast<int>((*copy.edges).size());
  const Buffer<double> weights(queue_, edges), totals(queue_, copy.segments, Purpose::kResult);
  const Buffer<double> alpha(queue_, copy.nodes), beta(queue_, copy.nodes);
  ForElements(queue_, 1, edges, WeighEdges{*copy.edges, OnDevice(scores), *weights});
  queue_.Launch(dim3(copy.segments, 2), copy.threads,
                SweepTrellis{*copy.first_level, *copy.first_node, *copy.incoming, *copy.outgoing, *weights,
                             *alpha, *beta, *totals});
  ForElements(queue_, 1, static_cast<int>(posteriors.size()),
              ArcPosteriors{*copy.arcs, *copy.edges, *weights, *alpha, *beta, OnDevice(posteriors)});
  FetchSum(queue_, *totals, log_probability);
}

void CudaDevice::AddAtArcs(const Trellis& trellis, std::span<const float> weights, float scale,
                           MatrixView y) {
  JEBENA_CHECK(weights.size() == trellis.arcs.size());
  const TrellisCopy& copy = CopyOf(trellis);
  ForElements(queue_, 1, static_cast<int>((*copy.by_element).first.size()) - 1,
              AddArcWeights{*copy.arcs, *copy.by_element, OnDevice(weights), scale, OnDevice(y)});
}

void CudaDevice::DotAtArcs(const Trellis& trellis, std::span<const float> weights, ConstMatrixView x,
                           double* sum) {
  JEBENA_CHECK(weights.size() == trellis.arcs.size());
  const int rows = Pieces(static_cast<int>(weights.size()), kWarp);
  const Buffer<double> parts(queue_, PartsOfSum(rows, kWarp), Purpose::kResult);
  SumToParts(queue_, rows, kWarp, ArcTerm{*CopyOf(trellis).arcs, OnDevice(weights), OnDevice(x)}, *parts);
  FetchSum(queue_, *parts, sum);
}

}  // namespace jebena::gpu
