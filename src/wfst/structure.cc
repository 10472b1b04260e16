#include "wfst/structure.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "wfst/lattice.h"

namespace jebena {

template <class Graph>
void Renumber(Graph& graph, const std::vector<int>& new_number) {
  const auto kept = std::ranges::count_if(new_number, [](int number) { return number != kNoState; });
  // In place, since graphs can be large: each swap brings one state to where it belongs.
  std::vector<int> goal = new_number;
  for (int s = 0; s < graph.num_states(); ++s) {
    while (goal[s] != kNoState && goal[s] != s) {
      std::swap(graph.states[s], graph.states[goal[s]]);
      std::swap(goal[s], goal[goal[s]]);
    }
  }
  graph.states.resize(kept);
  for (auto& state : graph.states) {
    for (auto& arc : state.arcs) arc.next = new_number[arc.next];
    std::erase_if(state.arcs, [](const auto& arc) { return arc.next == kNoState; });
  }
  if (graph.start != kNoState) graph.start = new_number[graph.start];
}

template <class Graph>
void Connect(Graph& graph) {
  const int count = graph.num_states();
  enum Mark : char { kUnseen, kReached, kUseful };
  std::vector<Mark> marks(count, kUnseen);
  std::vector<int> reached;
  // The arcs that enter state s come from sources[bounds[s]] up to sources[bounds[s + 1]].
  std::vector<size_t> bounds(count + 1);
  const auto reach = [&](int s) {
    if (std::exchange(marks[s], kReached) == kUnseen) reached.push_back(s);
  };
  if (graph.start != kNoState) reach(graph.start);
  for (size_t head = 0; head < reached.size(); ++head) {
    for (const auto& arc : graph.states[reached[head]].arcs) {
      ++bounds[arc.next];
      reach(arc.next);
    }
  }
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  std::vector<int> sources(bounds.back()), pending;
  for (const int s : reached) {
    for (const auto& arc : graph.states[s].arcs) sources[--bounds[arc.next]] = s;
    if (graph.states[s].is_final()) pending.push_back(s);
  }
  while (!pending.empty()) {
    const int s = pending.back();
    pending.pop_back();
    if (std::exchange(marks[s], kUseful) == kUseful) continue;
    pending.insert(pending.end(), sources.begin() + bounds[s], sources.begin() + bounds[s + 1]);
  }

  std::vector<int> new_number(count);
  int kept = 0;
  for (int s = 0; s < count; ++s) new_number[s] = marks[s] == kUseful ? kept++ : kNoState;
  if (kept < count) Renumber(graph, new_number);
}

template <class Graph>
bool TopSort(Graph& graph) {
  const int count = graph.num_states();
  std::vector<int> entering(count);
  bool sorted = true;
  for (int s = 0; s < count; ++s) {
    for (const auto& arc : graph.states[s].arcs) {
      ++entering[arc.next];
      sorted &= arc.next > s;
    }
  }
  if (sorted) return true;

  std::vector<int> order, new_number(count);
  if (graph.start != kNoState && entering[graph.start] == 0) order.push_back(graph.start);
  for (int s = 0; s < count; ++s) {
    if (entering[s] == 0 && s != graph.start) order.push_back(s);
  }
  for (int place = 0; place < order.size(); ++place) {
    new_number[order[place]] = place;
    for (const auto& arc : graph.states[order[place]].arcs) {
      if (--entering[arc.next] == 0) order.push_back(arc.next);
    }
  }
  if (order.size() < count) return false;
  Renumber(graph, new_number);
  return true;
}

template void Renumber(Fst&, const std::vector<int>&);
template void Renumber(Lattice&, const std::vector<int>&);
template void Renumber(CompactLattice&, const std::vector<int>&);
template void Connect(Fst&);
template void Connect(Lattice&);
template void Connect(CompactLattice&);
template bool TopSort(Fst&);
template bool TopSort(Lattice&);
template bool TopSort(CompactLattice&);

}  // namespace jebena
