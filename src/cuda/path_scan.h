// The levels of kernels/scan.h for a batch of sums, and their launches.
#pragma once

#include "cuda/kernels/scan.h"
#include "cuda/lists.h"

namespace jebena::gpu {

class PathScan {
 public:
  // The arcs are those of all the tasks' acceptors.
  PathScan(std::span<const PathTask> tasks, std::span<const AcceptorArc> arcs);

  // A sweep takes a step for each frame, on two multiprocessors for each sum. The scan takes few steps on all
  // of them, but does far more arithmetic and keeps its matrices: it is for a few long sums over few states.
  bool BeatsSweep() const { return !levels_.empty(); }

  // Sets alpha, and beta unless that is empty. `outgoing` has the arcs of each state of the tables.
  void Run(Queue& queue, const PathTables& tables, const HostLists<AcceptorArc>& outgoing) const;

 private:
  std::vector<ScanLevel> levels_;  // From the frames up, without their values.
};

}  // namespace jebena::gpu
