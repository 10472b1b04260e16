#include "cuda/trellis_schedule.h"

#include "cuda/lists.h"

namespace jebena::gpu {
namespace {

// kNone for a state that no path reaches.
std::vector<int> LevelsOfStates(const Trellis& trellis) {
  std::vector<int> levels(trellis.final_log_weights.size(), kNone);
  levels[0] = 0;
  for (const Trellis::Arc& arc : trellis.arcs) {
    if (levels[arc.from] != kNone) levels[arc.to] = std::max(levels[arc.to], levels[arc.from] + 1);
  }
  return levels;
}

struct LevelledTrellis {
  bool IsFinal(int state) const { return trellis.final_log_weights[state] != -INFINITY; }

  // Their levels, from 0.
  std::vector<int> Cuts() const {
    constexpr int kLeastLevels = 8;  // A shorter segment is not worth a block.
    std::vector<int> cuts = {0};
    for (int l = 0, reach = 0; l < depth; ++l) {
      // A path that ends here passes no later state.
      if (std::ranges::any_of(states[l], [&](int s) { return IsFinal(s); })) break;
      if (states[l].size() == 1 && reach <= l && l >= cuts.back() + kLeastLevels) cuts.push_back(l);
      for (const int s : states[l]) {
        for (const int i : arcs[s]) reach = std::max(reach, level[trellis.arcs[i].to]);
      }
    }
    return cuts;
  }

  const Trellis& trellis;
  std::vector<int> level = LevelsOfStates(trellis);
  int depth = std::ranges::max(level) + 1;
  HostLists<int> states = GroupNumbers(depth, level.size(), [this](size_t s) { return level[s]; });
  HostLists<int> arcs = GroupNumbers(static_cast<int>(level.size()), trellis.arcs.size(),
                                     [this](size_t i) { return trellis.arcs[i].from; });
};

}  // namespace

TrellisSchedule::TrellisSchedule(const Trellis& trellis) : first_level{0}, first_node{0} {
  const LevelledTrellis levelled{trellis};
  const std::vector<int> cuts = levelled.Cuts();
  for (const Trellis::Arc& arc : trellis.arcs) arcs.push_back({kNone, arc.row, arc.col});
  std::vector<int> node_of(levelled.level.size());
  for (size_t segment = 0; segment < cuts.size(); ++segment) {
    const bool is_last = segment + 1 == cuts.size();
    const int top = cuts[segment], bottom = is_last ? levelled.depth - 1 : cuts[segment + 1];
    for (int l = top; l <= bottom; ++l) {
      int node = nodes();
      for (const int s : levelled.states[l]) node_of[s] = node++;
      first_node.push_back(node);
    }
    const int end = nodes();
    first_node.push_back(end + 1);
    first_level.push_back(static_cast<int>(first_node.size()) - 1);

    if (!is_last) edges.push_back({end - 1, end, end, kNone, kNone, 0});
    for (int l = top; l < (is_last ? bottom + 1 : bottom); ++l) {
      for (const int s : levelled.states[l]) {
        if (levelled.IsFinal(s))
          edges.push_back({node_of[s], end, end, kNone, kNone, trellis.final_log_weights[s]});
        for (const int i : levelled.arcs[s]) {
          const Trellis::Arc& arc = trellis.arcs[i];
          arcs[i].edge = static_cast<int>(edges.size());
          edges.push_back({node_of[s], node_of[arc.to], end, arc.row, arc.col, arc.log_weight});
        }
      }
    }
  }
}

}  // namespace jebena::gpu
