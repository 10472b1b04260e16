// A graph that is made as far as it is searched. It has SearchGraph's interface, for states that have been
// expanded, and serves one search at a time.
#pragma once

#include <deque>

#include "decoder/search_graph.h"

namespace jebena {

class LazyGraph {
 public:
  using Arc = SearchGraph::Arc;

  virtual ~LazyGraph() = default;

  // Before each search. It may forget all states.
  virtual void Tidy() = 0;
  // Makes the state's arcs, which stay where they are until Tidy, and numbers their targets.
  void Expand(int state) {
    if (states_[state].arcs == nullptr) MakeArcs(state);
  }

  static int start() { return 0; }
  int num_states() const { return static_cast<int>(states_.size()); }
  virtual int num_pdfs() const = 0;
  virtual float final_cost(int state) const = 0;
  std::span<const Arc> EmittingArcs(int state) const {
    return {states_[state].arcs, states_[state].emitting};
  }
  std::span<const Arc> EpsilonArcs(int state) const {
    return {states_[state].arcs + states_[state].emitting, states_[state].epsilons};
  }
  // It rises along epsilon arcs, and does not depend on earlier searches.
  uint64_t Rank(int state) const { return states_[state].rank; }

 protected:
  void Clear() { states_.clear(), blocks_.clear(); }
  int AddState(uint64_t rank) { return states_.push_back({rank}), num_states() - 1; }
  virtual void MakeArcs(int state) = 0;
  // For MakeArcs. The emitting arcs come first.
  void SetArcs(int state, std::span<const Arc> arcs, size_t emitting) {
    constexpr size_t kBlockArcs = 1 << 14;
    if (blocks_.empty() || blocks_.back().size() + arcs.size() >= blocks_.back().capacity())
      blocks_.emplace_back().reserve(kBlockArcs + arcs.size());
    std::vector<Arc>& block = blocks_.back();
    State& made = states_[state];
    made.arcs = block.data() + block.size();
    made.emitting = emitting, made.epsilons = arcs.size() - emitting;
    block.insert(block.end(), arcs.begin(), arcs.end());
  }

 private:
  struct State {
    uint64_t rank;
    const Arc* arcs = nullptr;
    uint32_t emitting = 0, epsilons = 0;
  };

  std::vector<State> states_;
  std::deque<std::vector<Arc>> blocks_;
};

}  // namespace jebena
