// Forward-backward in logs: over the trellis of the chain numerator, and over the acceptors of CTC and ASG.
//
// A block sweeps one graph in one direction, with states across its threads and a barrier after each step.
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

struct AcceptorState {
  int label;
  float start, final;
};
// States are numbered within their acceptor.
struct AcceptorArc {
  int from, to;
  float log_weight;
};
// One PathSum: where its things begin in the tables, and how many there are.
struct PathTask {
  int first_state, states, first_arc, arcs, first_label, first_row, frames, first_count;
  int64_t first_value;
  float scale;
};

// Here beta(t, s) includes the score at t, as alpha does. The two directions are then one recursion.
struct PathTables {
  JEBENA_KERNEL float Score(const PathTask& task, int t, int label) const {
    return scores(rows[task.first_row + t], label);
  }
  JEBENA_KERNEL static int64_t At(const PathTask& task, int t, int state) {
    return task.first_value + int64_t{t} * task.states + state;
  }

  Table<PathTask> tasks;
  Table<AcceptorState> states;
  Table<int> rows;
  In scores;
  DeviceArray<double> alpha, beta, totals;
};

// The grid is sums by directions.
struct SweepAcceptors {
  JEBENA_KERNEL void operator()() const {
    const PathTask task = p.tasks[blockIdx.x];
    const bool backward = blockIdx.y == 1;
    const Lists<AcceptorArc> sources = backward ? outgoing : incoming;
    const DeviceArray<double> values = backward ? p.beta : p.alpha;
    for (int step = 0; step < task.frames; ++step) {
      const int t = backward ? task.frames - 1 - step : step;
      const int64_t previous = p.At(task, backward ? t + 1 : t - 1, 0);
      for (int s = threadIdx.x; s < task.states; s += blockDim.x) {
        const int index = task.first_state + s;
        const AcceptorState state = p.states[index];
        const auto along = [&](int i) {
          const AcceptorArc arc = sources.items[i];
          return values[previous + (backward ? arc.to : arc.from)] + arc.log_weight;
        };
        const double before = step > 0   ? LogSum(sources.first[index], sources.first[index + 1], along)
                              : backward ? state.final
                                         : state.start;
        values[p.At(task, t, s)] = before + p.Score(task, t, state.label);
      }
      SyncBlock();
    }
    if (!backward && threadIdx.x < kWarp) Total(task);
  }

  JEBENA_KERNEL void Total(const PathTask& task) const {
    const auto at_end = [&](int s) {
      return p.alpha[p.At(task, task.frames - 1, s)] + p.states[task.first_state + s].final;
    };
    double top = kLogOfNothing, sum = 0;
    for (int s = threadIdx.x; s < task.states; s += kWarp) top = fmax(top, at_end(s));
    top = WarpMax(top);
    for (int s = threadIdx.x; s < task.states; s += kWarp) sum += expf(static_cast<float>(at_end(s) - top));
    sum = WarpSum(sum);
    if (threadIdx.x == 0) p.totals[blockIdx.x] = top + log(top < kLogOfNothing / 2 ? 0 * sum : sum);
  }

  PathTables p;
  Lists<AcceptorArc> incoming, outgoing;
};
template <>
inline constexpr int kMostThreads<SweepAcceptors> = 1024;

// A thread for each label of each frame of each sum.
struct AddLabelPosteriors {
  JEBENA_KERNEL void operator()(int frame, int label) const {
    const int sum = sum_of_frame[frame];
    const PathTask task = p.tasks[sum];
    const int t = frame - task.first_row, list = task.first_label + label;
    const double shift = p.totals[sum] + p.Score(task, t, label);
    if (!(fabs(shift) < INFINITY)) return;
    float posterior = 0;
    for (int i = by_label.first[list], end = by_label.first[list + 1]; i < end; ++i) {
      const int64_t at = p.At(task, t, by_label.items[i]);
      posterior += expf(static_cast<float>(p.alpha[at] + p.beta[at] - shift));
    }
    gradient(p.rows[frame], label) += task.scale * posterior;
  }

  PathTables p;
  Table<int> sum_of_frame;
  Lists<int> by_label;
  Out gradient;
};

// The grid is sums by tiles of arcs; a tile's warps share the frames.
struct CountArcs {
  JEBENA_KERNEL void operator()() const {
    const PathTask task = p.tasks[blockIdx.x];
    const double total = p.totals[blockIdx.x];
    for (int first = blockIdx.y * kWarp; first < task.arcs; first += gridDim.y * kWarp) {
      const int i = first + threadIdx.x;
      double count = 0;
      if (i < task.arcs && fabs(total) < INFINITY) {
        const AcceptorArc arc = arcs[task.first_arc + i];
        for (int t = 1 + threadIdx.y; t < task.frames; t += kTileRows) {
          const double through = p.alpha[p.At(task, t - 1, arc.from)] + p.beta[p.At(task, t, arc.to)];
          count += expf(static_cast<float>(through + arc.log_weight - total));
        }
      }
      count = DownTile(count);
      if (threadIdx.y == 0 && i < task.arcs) counts[task.first_count + i] = count;
      SyncBlock();
    }
  }

  PathTables p;
  Table<AcceptorArc> arcs;
  DeviceArray<double> counts;
};

}  // namespace jebena::gpu
