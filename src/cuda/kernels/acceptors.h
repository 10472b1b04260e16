// Forward-backward over the acceptors of CTC and ASG. With e(t, s) the exp of the score of state s at frame
// t,
//
//   alpha(t, s) = e(t, s) sum over arcs r -> s of alpha(t - 1, r) weight
//   beta(t, s)  = sum over arcs s -> r of weight e(t + 1, r) beta(t + 1, r)
//
// Either the sweep here or the scan of scan.h finds those. All that follows is parallel over time.
#pragma once

#include "cuda/kernels/wide.h"

namespace jebena::gpu {

struct AcceptorState {
  int label;
  Wide start, final;
};
// States are numbered within their acceptor.
struct AcceptorArc {
  int from, to;
  Wide weight;
};
// One PathSum: where its things begin in the tables, and how many there are.
struct PathTask {
  int first_state, states, first_arc, arcs, first_label, first_row, frames, first_count;
  int64_t first_value;
  float scale;
};

struct PathTables {
  JEBENA_KERNEL const AcceptorState& State(const PathTask& task, int s) const {
    return states[task.first_state + s];
  }
  JEBENA_KERNEL Wide Emission(const PathTask& task, int t, int s) const {
    return WideExp(scores(rows[task.first_row + t], State(task, s).label));
  }
  JEBENA_KERNEL Wide& Alpha(const PathTask& task, int t, int s) const { return alpha[At(task, t, s)]; }
  JEBENA_KERNEL Wide& Beta(const PathTask& task, int t, int s) const { return beta[At(task, t, s)]; }
  JEBENA_KERNEL static int64_t At(const PathTask& task, int t, int s) {
    return task.first_value + int64_t{t} * task.states + s;
  }
  constexpr int directions() const { return beta.empty() ? 1 : 2; }

  Table<PathTask> tasks;
  Table<AcceptorState> states;
  Table<int> rows;
  In scores;
  DeviceArray<Wide> alpha, beta, totals;
};

// A block takes one sum in one direction through its frames, with a team for each state. What passes from
// frame to frame includes e, which makes the two directions one recursion.
struct SweepAcceptors {
  JEBENA_KERNEL void operator()() const {
    const PathTask task = p.tasks[blockIdx.x];
    const bool backward = blockIdx.y == 1;
    const Lists<AcceptorArc> sources = backward ? outgoing : incoming;
    const int own_rows = 2 * (blockIdx.x * gridDim.y + blockIdx.y), teams = blockDim.x / team.lanes;
    for (int step = 0; step < task.frames; ++step) {
      const int t = backward ? task.frames - 1 - step : step;
      const auto along = [&](int i) {
        const AcceptorArc arc = sources.items[i];
        return passed(own_rows + (step + 1) % 2, backward ? arc.to : arc.from) * arc.weight;
      };
      for (int first = 0; first < task.states; first += teams) {
        const int s = first + threadIdx.x / team.lanes, list = task.first_state + s;
        const bool exists = s < task.states;
        const Wide emission = exists ? p.Emission(task, t, s) : Wide();
        Wide sum;
        if (step > 0)
          sum = team.Sum(exists ? sources.first[list] : 0, exists ? sources.first[list + 1] : 0, along);
        if (!exists || !team.leads()) continue;
        if (step == 0) sum = backward ? p.State(task, s).final : p.State(task, s).start;
        const Wide emitted = Normalized(sum * emission);
        passed(own_rows + step % 2, s) = emitted;
        (backward ? p.Beta(task, t, s) : p.Alpha(task, t, s)) = backward ? sum : emitted;
      }
      SyncBlock();
    }
  }

  PathTables p;
  Lists<AcceptorArc> incoming, outgoing;
  Team team;
  DeviceView<Wide> passed;  // Two rows for each block, which it uses in turn.
};
template <>
inline constexpr int kMostThreads<SweepAcceptors> = 1024;

// A team for each sum.
struct TotalPaths {
  JEBENA_KERNEL void operator()(int, int sum, Team team) const {
    const bool exists = sum < p.tasks.size();
    const PathTask task = exists ? p.tasks[sum] : PathTask{};
    const Wide total = team.Sum(
        0, task.states, [&](int s) { return p.Alpha(task, task.frames - 1, s) * p.State(task, s).final; });
    if (exists && team.leads()) p.totals[sum] = total;
  }

  PathTables p;
};

// A thread for each label of each frame of each sum.
struct AddLabelPosteriors {
  JEBENA_KERNEL void operator()(int frame, int label) const {
    const int sum = sum_of_frame[frame];
    const PathTask task = p.tasks[sum];
    const Wide total = p.totals[sum];
    if (!(total.mantissa > 0)) return;
    const int t = frame - task.first_row, list = task.first_label + label;
    Wide through;
    for (int i = by_label.first[list], end = by_label.first[list + 1]; i < end; ++i)
      through = through + p.Alpha(task, t, by_label.items[i]) * p.Beta(task, t, by_label.items[i]);
    gradient(p.rows[frame], label) += task.scale * Ratio(through, total);
  }

  PathTables p;
  Table<int> sum_of_frame;
  Lists<int> by_label;
  Out gradient;
};

// A team for each arc of each sum; its lanes share the frames.
struct CountArcs {
  JEBENA_KERNEL void operator()(int sum, int i, Team team) const {
    const PathTask task = p.tasks[sum];
    const bool exists = i < task.arcs;
    const AcceptorArc arc = exists ? arcs[task.first_arc + i] : AcceptorArc{};
    const Wide through = team.Sum(1, exists ? task.frames : 0, [&](int t) {
      return p.Alpha(task, t - 1, arc.from) * p.Emission(task, t, arc.to) * p.Beta(task, t, arc.to);
    });
    if (!exists || !team.leads()) return;
    const Wide total = p.totals[sum];
    counts[task.first_count + i] = total.mantissa > 0 ? Ratio(through * arc.weight, total) : 0;
  }

  PathTables p;
  Table<AcceptorArc> arcs;
  DeviceArray<float> counts;
};

}  // namespace jebena::gpu
