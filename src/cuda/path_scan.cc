#include "cuda/path_scan.h"

#include "cuda/cuda_device.h"
#include "cuda/launch.h"

namespace jebena::gpu {

PathScan::PathScan(std::span<const PathTask> tasks, std::span<const AcceptorArc> arcs) {
  // Both are estimates, for a sweep that takes half a microsecond a frame: with fewer frames it is over
  // before the scan's launches are, and in the time of one frame a large GPU adds about so many terms.
  constexpr int kLeastFrames = 100, kMostTermsPerFrame = 1 << 19;
  // The room that products have for their operands is free now.
  constexpr double kMostEntries = 2.0 * kMostPackedFloats * sizeof(float) / sizeof(Wide);

  const int frames = std::ranges::max(tasks, {}, &PathTask::frames).frames;
  const int states = std::ranges::max(tasks, {}, &PathTask::states).states;
  if (frames < kLeastFrames) return;
  int back = 0, ahead = 0;
  for (const AcceptorArc& arc : arcs) {
    back = std::max(back, arc.from - arc.to);
    ahead = std::max(ahead, arc.to - arc.from);
  }
  std::vector<ScanLevel> levels;
  double entries = 0, terms = 0;
  for (int span = 1; span <= frames; span *= 2) {
    const ScanLevel level{span, Pieces(frames, span), states, back, ahead, {}};
    const double more = static_cast<double>(tasks.size()) * level.stretches * states * level.width();
    entries += more;
    terms += levels.empty() ? 0 : more * levels.back().width();
    if (entries > kMostEntries || terms / frames > kMostTermsPerFrame) return;
    levels.push_back(level);
    back = std::min(2 * back, states - 1);
    ahead = std::min(2 * ahead, states - 1);
  }
  levels_ = std::move(levels);
}

void PathScan::Run(Queue& queue, const PathTables& tables, const HostLists<AcceptorArc>& outgoing) const {
  const auto sums = static_cast<int>(tables.tasks.size());
  std::vector<ScanLevel> levels = levels_;
  std::vector<MatrixBuffer<Wide>> memory;
  for (ScanLevel& level : levels) level.values = *memory.emplace_back(queue, sums, level.entries());

  const ScanLevel& lowest = levels.front();
  std::vector<Wide> band(tables.states.size() * lowest.width());
  for (int state = 0; state < tables.states.size(); ++state) {
    for (const AcceptorArc& arc : outgoing[state]) {
      Wide& weight = band[state * lowest.width() + arc.to - lowest.FirstStored(arc.from)];
      weight = weight + arc.weight;
    }
  }
  const auto weights = queue.Send(band);
  ForElements(queue, sums, lowest.entries(), FrameMatrices{tables, *weights, lowest});
  for (size_t l = 1; l < levels.size(); ++l) {
    ForSums(queue, sums, levels[l].entries(), levels[l - 1].width(),
            JoinStretches{tables.tasks, levels[l - 1], levels[l]});
  }
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    ForSums(queue, sums * tables.directions(), Pieces(level->stretches, 2) * level->states, level->width(),
            SplitStretches{tables, *level});
  }
}

}  // namespace jebena::gpu
