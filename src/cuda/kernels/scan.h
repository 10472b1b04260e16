// Alpha and beta of acceptors.h at all frames, in two launches for each doubling of their number.
//
// Frame t has the matrix M(r, s) = weight(r -> s) e(t, s), which takes alpha into it and beta out of it. That
// of frame 0 has start(s) e(0, s) on its diagonal, and is given ones. On the way up, each level multiplies
// the matrices of the one below in pairs. On the way down, each pair has alpha before it and beta at its end,
// and gives both where its halves meet.
#pragma once

#include "cuda/kernels/acceptors.h"

namespace jebena::gpu {

// The matrices of all sums for stretches of `span` frames. They are bands, since in so many frames a path
// gets only so far: at most `back` states down, and `ahead` up. All have room for the most states of any sum.
struct ScanLevel {
  constexpr int width() const { return back + ahead < states ? back + ahead + 1 : states; }
  constexpr int FirstStored(int r) const {
    return r < back ? 0 : r - back < states - width() ? r - back : states - width();
  }
  constexpr int entries() const { return stretches * states * width(); }  // Of one sum.
  JEBENA_KERNEL Wide& operator()(int sum, int stretch, int r, int s) const {
    return values(sum, (stretch * states + r) * width() + s - FirstStored(r));
  }

  int span, stretches, states, back, ahead;
  DeviceView<Wide> values;
};

// Where the entry of this number stands, within its sum.
struct ScanEntry {
  constexpr ScanEntry(const ScanLevel& level, int i)
      : stretch(i / level.width() / level.states),
        r(i / level.width() % level.states),
        s(level.FirstStored(r) + i % level.width()) {}

  int stretch, r, s;
};

struct StateRange {
  constexpr StateRange Near(int state, int below, int above) const {
    return {state - below > first ? state - below : first, state + above < end ? state + above + 1 : end};
  }

  int first, end;
};

// A thread for each entry of the lowest level.
struct FrameMatrices {
  JEBENA_KERNEL void operator()(int sum, int i) const {
    const PathTask task = p.tasks[sum];
    const ScanEntry at(level, i);
    if (at.stretch >= task.frames || at.r >= task.states || at.s >= task.states) return;
    const Wide weight = at.stretch > 0
                            ? weights[(task.first_state + at.r) * level.width() + i % level.width()]
                        : at.r == at.s ? p.State(task, at.s).start
                                       : Wide();
    level.values(sum, i) = Normalized(weight * p.Emission(task, at.stretch, at.s));
  }

  PathTables p;
  Table<Wide> weights;  // For each state, a row like those of the level.
  ScanLevel level;
};

// A team for each entry of the upper level. A last matrix without a partner goes up as it is.
struct JoinStretches {
  JEBENA_KERNEL void operator()(int sum, int i, Team team) const {
    const PathTask task = tasks[sum];
    const ScanEntry at(upper, i);
    const int left = 2 * at.stretch;
    const bool exists = left * lower.span < task.frames && at.r < task.states && at.s < task.states;
    const bool alone = (left + 1) * lower.span >= task.frames;
    const StateRange via = StateRange{0, exists ? task.states : 0}
                               .Near(at.r, lower.back, lower.ahead)
                               .Near(at.s, alone ? 0 : lower.ahead, alone ? 0 : lower.back);
    const Wide entry = team.Sum(via.first, via.end, [&](int k) {
      return lower(sum, left, at.r, k) * (alone ? Wide{1, 0} : lower(sum, left + 1, k, at.s));
    });
    if (exists && team.leads()) upper.values(sum, i) = entry;
  }

  Table<PathTask> tasks;
  ScanLevel lower, upper;
};

// The rows are by sum and direction, and have a team for each state of each pair of stretches.
struct SplitStretches {
  JEBENA_KERNEL void operator()(int row, int i, Team team) const {
    const int sum = row / p.directions(), left = i / level.states * 2, s = i % level.states;
    const PathTask task = p.tasks[sum];
    const int t = (left + 1) * level.span - 1, last = task.frames - 1;  // The left one ends at t.
    const bool exists = t <= last && s < task.states;
    const StateRange all{0, exists ? task.states : 0};
    if (row % p.directions() == 0) {
      const StateRange from = all.Near(s, level.ahead, level.back);
      const Wide alpha = team.Sum(from.first, from.end, [&](int r) {
        return (left == 0 ? Wide{1, 0} : p.Alpha(task, t - level.span, r)) * level(sum, left, r, s);
      });
      if (exists && team.leads()) p.Alpha(task, t, s) = alpha;
      return;
    }
    const StateRange to = all.Near(s, level.back, level.ahead);
    const Wide beta = team.Sum(to.first, t < last ? to.end : 0, [&](int r) {
      return level(sum, left + 1, s, r) *
             (t + level.span < last ? p.Beta(task, t + level.span, r) : p.State(task, r).final);
    });
    if (exists && team.leads()) p.Beta(task, t, s) = t < last ? beta : p.State(task, s).final;
  }

  PathTables p;
  ScanLevel level;
};

}  // namespace jebena::gpu
