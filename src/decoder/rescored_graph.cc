#include "decoder/rescored_graph.h"

#include "base/error.h"

namespace jebena {
namespace {

// Infinite unless both models allow it.
float CostOfExchange(float own, float other) { return own == kInfiniteCost ? own : other - own; }

}  // namespace

void RescoredGraph::Tidy() {
  if (graph_.start() == kNoState) Fail("the graph is empty");
  Clear();
  histories_ = index_ = {};
  num_histories_ = 0;
  places_.clear();
  Find({graph_.start(), own_.emplace(own_grammar_).Start(), other_.emplace(other_grammar_).Start()});
}

int RescoredGraph::Find(Place place) {
  const int history = histories_.Insert(PairKey(place.own, place.other), num_histories_);
  num_histories_ = std::max(num_histories_, history + 1);
  const uint64_t key = PairKey(place.state, history);
  if (const int known = index_.Insert(key, num_states()); known < num_states()) return known;
  places_.push_back(place);
  return AddState(key);
}

float RescoredGraph::final_cost(int state) const {
  const Place& place = places_[state];
  const float cost = graph_.final_cost(place.state);
  return cost == kInfiniteCost
             ? cost
             : cost + CostOfExchange(own_->FinalCost(place.own), other_->FinalCost(place.other));
}

void RescoredGraph::MakeArcs(int state) {
  const Place from = places_[state];
  std::vector<Arc> arcs;
  size_t emitting = 0;
  for (Arc arc : graph_.Arcs(from.state)) {
    const auto step = [&](FstScorer& model, int history) {
      return arc.word == kEpsilon ? WordScorer::Step{0, history} : model.Advance(history, arc.word);
    };
    const WordScorer::Step own = step(*own_, from.own), other = step(*other_, from.other);
    if ((arc.cost += CostOfExchange(own.cost, other.cost)) == kInfiniteCost) continue;
    arc.next = Find({arc.next, own.next, other.next});
    arcs.push_back(arc);
    emitting += arc.transition != kEpsilon ? 1 : 0;
  }
  SetArcs(state, arcs, emitting);
}

}  // namespace jebena
