#include "decoder/lattice_frames.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/path_sums.h"
#include "decoder/lattice_ops.h"

namespace jebena {
namespace {

constexpr double kNoMass = -std::numeric_limits<double>::infinity();

// The arcs that can be reached, in topological order. A final cost is an arc to one more state.
struct TimedArcs {
  struct Arc {
    int from, to, first_frame;
    LatticeCost* cost;
    const std::vector<int>* transitions;
    const CompactLattice::Arc* source = nullptr;  // Null for a final cost.
  };

  explicit TimedArcs(CompactLattice& lattice) {
    if (lattice.start == kNoState) return;
    SortLattice(lattice);
    const int end = lattice.num_states();
    std::vector<int> times(end + 1, -1);
    times[lattice.start] = 0;
    const auto add = [&](int from, int to, LatticeCost& cost, const std::vector<int>& transitions) {
      const int time = times[from] + static_cast<int>(transitions.size());
      if (times[to] >= 0 && times[to] != time)
        Fail("the paths of the lattice differ in their number of frames");
      times[to] = time;
      frames = std::max(frames, time);
      arcs.push_back({from, to, times[from], &cost, &transitions});
    };
    for (int s = 0; s < end; ++s) {
      CompactLattice::State& state = lattice.states[s];
      if (times[s] < 0) continue;
      for (CompactLattice::Arc& arc : state.arcs) {
        add(s, arc.next, arc.cost, arc.transitions);
        arcs.back().source = &arc;
      }
      if (state.is_final()) add(s, end, state.final_cost, state.final_transitions);
    }
  }

  std::vector<Arc> arcs;
  int frames = 0;
};

struct LatticeSums {
  struct LogWeight {
    double operator()(const TimedArcs::Arc& arc) const {
      return -(double{arc.cost->graph} + arc.cost->acoustic);
    }
  };

  LatticeSums(const CompactLattice& lattice, const TimedArcs& timed)
      : alpha(lattice.num_states() + 1),
        beta(alpha.size(), kNoMass),
        sums(timed.arcs, {}, lattice.start, alpha, beta) {
    beta.back() = 0;
    sums.Forward();
    sums.Backward();
  }

  std::vector<double> alpha, beta;
  AcyclicPathSums<TimedArcs::Arc, LogWeight> sums;
};

}  // namespace

void ForEachArcPosterior(CompactLattice lattice,
                         FunctionRef<void(const CompactLattice::Arc&, int, double)> use) {
  const TimedArcs timed(lattice);
  if (timed.arcs.empty()) return;
  const LatticeSums all(lattice, timed);
  for (const TimedArcs::Arc& arc : timed.arcs) {
    if (arc.source != nullptr) use(*arc.source, arc.first_frame, std::exp(all.sums.LogPosterior(arc)));
  }
}

LatticePosterior FramePosteriors(CompactLattice lattice) {
  const TimedArcs timed(lattice);
  if (timed.arcs.empty()) return {{}, kNoMass};
  const LatticeSums all(lattice, timed);
  const auto& sums = all.sums;
  LatticePosterior result{Posterior(timed.frames), sums.LogTotal()};
  if (result.log_likelihood == kNoMass) return result;
  if (!std::isfinite(result.log_likelihood)) Fail("the lattice has a cost that is not a number");

  for (auto arc = timed.arcs.rbegin(); arc != timed.arcs.rend(); ++arc) {
    const auto weight = static_cast<float>(std::exp(sums.LogPosterior(*arc)));
    if (weight == 0) continue;
    int t = arc->first_frame;
    for (const int id : *arc->transitions) {
      auto& frame = result.transitions[t++];
      auto place = std::ranges::lower_bound(frame, id, {}, &std::pair<int, float>::first);
      if (place == frame.end() || place->first != id) place = frame.emplace(place, id, 0);
      place->second += weight;
    }
  }
  return result;
}

bool RescoreFrames(const TransitionModel& model, FrameScorer& scorer, float old_scale,
                   CompactLattice& lattice) {
  const TimedArcs timed(lattice);
  if (timed.frames != scorer.num_frames()) return false;
  // The scorer goes through the frames in order, so each needs a list of its users.
  std::vector<std::vector<std::pair<int, float*>>> users(timed.frames);
  for (const TimedArcs::Arc& arc : timed.arcs) {
    model.CheckIds(*arc.transitions);
    arc.cost->acoustic *= old_scale;
    int t = arc.first_frame;
    for (const int id : *arc.transitions) users[t++].emplace_back(model.Pdf(id), &arc.cost->acoustic);
  }
  std::vector<int> listed_at(model.num_pdfs(), -1), pdfs;
  for (int t = 0; t < timed.frames; ++t) {
    pdfs.clear();
    for (const auto& [pdf, cost] : users[t]) {
      if (std::exchange(listed_at[pdf], t) != t) pdfs.push_back(pdf);
    }
    const float* scores = scorer.Score(t, pdfs);
    for (const auto& [pdf, cost] : users[t]) *cost -= scores[pdf];
  }
  return true;
}

}  // namespace jebena
