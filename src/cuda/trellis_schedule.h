// A trellis laid out for many threads.
//
// The states of a level, which is the length of the longest path to them, can be done at once. But the
// trellis of a minibatch has its sequences end to end, in thousands of narrow levels. So it is cut at states
// that all paths pass, as those between sequences are. The segments are summed independently, and their logs
// add up.
//
// Each segment has nodes of its own: one for each of its states, and an end. The edges are the arcs, and one
// to the end from the next cut or from each final state.
#pragma once

#include "cuda/kernels/paths.h"
#include "device/operands.h"

namespace jebena::gpu {

struct TrellisSchedule {
  explicit TrellisSchedule(const Trellis& trellis);

  int segments() const { return static_cast<int>(first_level.size()) - 1; }
  int nodes() const { return first_node.back(); }

  std::vector<int> first_level, first_node;  // By segment, and by level; each with one more for the end.
  std::vector<TrellisEdge> edges;
  std::vector<TrellisArc> arcs;  // Those of the trellis. One that no path reaches has no edge.
};

}  // namespace jebena::gpu
