// Forward-backward in logs, over the trellis of the chain numerator.
//
// A block sweeps one segment in one direction, with states across its threads and a barrier after each step.
// The logs are doubles, but exp and log see only their small differences, and can be those of floats.
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

constexpr double kLogOfNothing = -1e30;

// log sum exp(term(i)) for i from `first` to before `end`.
template <class Term>
JEBENA_KERNEL double LogSum(int first, int end, const Term& term) {
  double top = kLogOfNothing;
  for (int i = first; i < end; ++i) top = fmax(top, term(i));
  float sum = 0;
  for (int i = first; i < end; ++i) sum += expf(static_cast<float>(term(i) - top));
  return top + logf(sum);
}

// cuda/trellis_schedule.h explains these.
struct TrellisEdge {
  int from, to, end_of_segment;
  int row, col;  // kNone for an edge without a score.
  float log_weight;
};
struct TrellisArc {
  int edge, row, col;
};
struct Neighbour {
  int node, edge;
};

struct WeighEdges {
  JEBENA_KERNEL void operator()(int, int i) const {
    const TrellisEdge edge = edges[i];
    weights[i] = double{edge.log_weight} + (edge.row == kNone ? 0 : scores(edge.row, edge.col));
  }

  Table<TrellisEdge> edges;
  In scores;
  DeviceArray<double> weights;
};

// The grid is segments by directions. The first and last level of a segment have one node each.
struct SweepTrellis {
  JEBENA_KERNEL void operator()() const {
    const bool backward = blockIdx.y == 1;
    const Lists<Neighbour> sources = backward ? outgoing : incoming;
    const DeviceArray<double> values = backward ? beta : alpha;
    const int first = first_level[blockIdx.x], levels = first_level[blockIdx.x + 1] - first;
    for (int step = 0; step < levels; ++step) {
      const int level = first + (backward ? levels - 1 - step : step);
      for (int node = first_node[level] + threadIdx.x; node < first_node[level + 1]; node += blockDim.x) {
        values[node] = step == 0 ? 0 : LogSum(sources.first[node], sources.first[node + 1], [&](int i) {
          return values[sources.items[i].node] + weights[sources.items[i].edge];
        });
      }
      SyncBlock();
    }
    if (!backward && threadIdx.x == 0) totals[blockIdx.x] = alpha[first_node[first + levels - 1]];
  }

  Table<int> first_level, first_node;
  Lists<Neighbour> incoming, outgoing;
  Table<double> weights;
  DeviceArray<double> alpha, beta, totals;
};

struct ArcPosteriors {
  JEBENA_KERNEL void operator()(int, int i) const {
    posteriors[i] = arcs[i].edge == kNone ? 0 : Of(arcs[i].edge);
  }
  JEBENA_KERNEL float Of(int i) const {
    const TrellisEdge edge = edges[i];
    return expf(
        static_cast<float>(alpha[edge.from] + weights[i] + beta[edge.to] - alpha[edge.end_of_segment]));
  }

  Table<TrellisArc> arcs;
  Table<TrellisEdge> edges;
  Table<double> weights, alpha, beta;
  DeviceArray<float> posteriors;
};

// A thread for each element that has arcs.
struct AddArcWeights {
  JEBENA_KERNEL void operator()(int, int element) const {
    const int first = by_element.first[element];
    float sum = 0;
    for (int i = first; i < by_element.first[element + 1]; ++i) sum += weights[by_element.items[i]];
    const TrellisArc arc = arcs[by_element.items[first]];
    y(arc.row, arc.col) += scale * sum;
  }

  Table<TrellisArc> arcs;
  Lists<int> by_element;
  Table<float> weights;
  float scale;
  Out y;
};

// The arcs stand in rows of a warp's length.
struct ArcTerm {
  JEBENA_KERNEL float operator()(int r, int c) const {
    const int i = r * kWarp + c;
    return i < arcs.size() ? weights[i] * x(arcs[i].row, arcs[i].col) : 0;
  }

  Table<TrellisArc> arcs;
  Table<float> weights;
  In x;
};

}  // namespace jebena::gpu
