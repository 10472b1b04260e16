#include "decoder/nbest.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "base/error.h"

namespace jebena {
namespace {

// A path from the start: a shorter one and an arc, or the final cost if `arc` is null and `before` is not.
struct Prefix {
  int before;
  const CompactLattice::Arc* arc;
  int state;
  double cost;
};
constexpr int kNoPrefix = -1;

CompactLattice Trace(const CompactLattice& lattice, const std::vector<Prefix>& prefixes,
                     const Prefix& whole) {
  CompactLattice path;
  path.start = 0;
  const CompactLattice::State& last = lattice.states[whole.state];
  path.states.push_back({{}, last.final_cost, last.final_transitions});
  for (int p = whole.before; prefixes[p].arc; p = prefixes[p].before)
    path.states.emplace_back().arcs = {*prefixes[p].arc};
  std::ranges::reverse(path.states);
  for (int s = 0; s + 1 < path.num_states(); ++s) path.states[s].arcs[0].next = s + 1;
  return path;
}

}  // namespace

// A* search with the exact cost to the end as its estimate. No state is on the best paths by more than
// `count` prefixes, which bounds the work where many paths tie.
std::vector<CompactLattice> BestPaths(const CompactLattice& lattice, int count, const LatticeScale& scale) {
  if (lattice.start == kNoState) return {};
  CompactLattice scaled = lattice;
  Scale(scaled, scale);
  const std::vector<double> to_end = CostsToEnd(scaled);

  std::vector<Prefix> prefixes;
  using Candidate = std::pair<double, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto offer = [&](const Prefix& prefix, double rest) {
    if (prefix.cost + rest == HUGE_VAL) return;
    queue.emplace(prefix.cost + rest, prefixes.size());
    prefixes.push_back(prefix);
  };
  offer({kNoPrefix, nullptr, lattice.start, 0}, to_end[lattice.start]);
  std::vector<int> visits(lattice.num_states());
  std::vector<CompactLattice> paths;
  while (!queue.empty() && paths.size() < count) {
    const int p = queue.top().second;
    queue.pop();
    const Prefix prefix = prefixes[p];
    if (!prefix.arc && prefix.before != kNoPrefix) {
      paths.push_back(Trace(lattice, prefixes, prefix));
    } else if (visits[prefix.state]++ < count) {
      const CompactLattice::State& state = lattice.states[prefix.state];
      offer({p, nullptr, prefix.state, prefix.cost + scale(state.final_cost).total()}, 0);
      for (const CompactLattice::Arc& arc : state.arcs)
        offer({p, &arc, arc.next, prefix.cost + scale(arc.cost).total()}, to_end[arc.next]);
    }
  }
  return paths;
}

void CheckIsPath(const CompactLattice& lattice) {
  for (const CompactLattice::State& state : lattice.states) {
    if (state.arcs.size() + state.is_final() > 1)
      Fail("the lattice has several paths; run lattice-1best or lattice-to-nbest first");
  }
}

CompactLattice MakePath(const PathContents& contents) {
  CompactLattice path;
  path.start = 0;
  const size_t arcs = std::max<size_t>(contents.words.size(), !contents.transitions.empty());
  auto frame = contents.transitions.begin();
  for (size_t i = 0; i < arcs; ++i) {
    const auto end =
        i + 1 == arcs || frame == contents.transitions.end() ? contents.transitions.end() : frame + 1;
    const int word = contents.words.empty() ? kEpsilon : contents.words[i];
    path.states.emplace_back().arcs = {{word, {}, {frame, end}, static_cast<int>(i) + 1}};
    frame = end;
  }
  path.states.emplace_back().final_cost = contents.cost;
  return path;
}

}  // namespace jebena
