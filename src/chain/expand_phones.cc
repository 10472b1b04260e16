#include "chain/expand_phones.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "chain/state_numbering.h"

namespace jebena {
namespace {

// An acceptor with an arc for each phone in its context. Label i stands for the transition states hmms[i].
struct ContextGraph {
  Fst fst;
  std::vector<std::vector<int>> hmms;
};

// A node is a state of the phone graph (kNoState past its end) and the last context_width - 1 phones read.
// With right context, reading runs ahead: a phone's arc is made when its last neighbour has been read.
class ContextBuilder {
 public:
  ContextBuilder(const Fst& phones, const ContextDependency& tree, const TransitionModel& model)
      : phones_(phones), tree_(tree), model_(model) {}

  ContextGraph Build() && {
    graph_.fst.start = nodes_.Number({phones_.start, std::vector<int>(tree_.context_width() - 1)});
    while (graph_.fst.num_states() < nodes_.size()) Leave(nodes_[graph_.fst.AddState()], 0);
    for (int i = 0; i < windows_.size(); ++i)
      graph_.hmms.push_back(model_.StatesInContext(tree_, windows_[i]));
    return std::move(graph_);
  }

 private:
  using Node = std::pair<int, std::vector<int>>;

  void Leave(const Node& node, float cost) {
    const auto& [state, history] = node;
    if (state != kNoState) {
      for (const Arc& arc : phones_.states[state].arcs) {
        if (!model_.topology().HasPhone(arc.input)) Fail("the model has no phone {}", arc.input);
        ReadPhone(history, arc.input, cost + arc.cost, arc.next);
      }
      if (!phones_.states[state].is_final()) return;
      cost += phones_.states[state].final_cost;
    }
    if (std::any_of(history.begin() + tree_.central_position(), history.end(), std::identity())) {
      ReadPhone(history, 0, cost, kNoState);
    } else {
      graph_.fst.states.back().final_cost = cost;
    }
  }

  void ReadPhone(std::vector<int> window, int phone, float cost, int next_state) {
    window.push_back(phone);
    const Node next{next_state, {window.begin() + 1, window.end()}};
    if (window[tree_.central_position()] == 0) return Leave(next, cost);
    const int label = windows_.Number(window);
    graph_.fst.states.back().arcs.push_back({label, label, cost, nodes_.Number(next)});
  }

  const Fst& phones_;
  const ContextDependency& tree_;
  const TransitionModel& model_;
  StateNumbering<Node> nodes_;
  StateNumbering<std::vector<int>> windows_;
  ContextGraph graph_;
};

// A state of the result.
struct HmmPlace {
  static constexpr int kBetweenPhones = -1;
  auto operator<=>(const HmmPlace&) const = default;  // NOLINT(modernize-use-nullptr)

  int node;  // Of the context graph: where the current phone leads.
  int hmm, hmm_state;
  int just_left;  // The transition state whose self-loop may follow; 0 at the start.
};

}  // namespace

Fst ExpandPhones(const Fst& phones, const ContextDependency& tree, const TransitionModel& model,
                 bool with_transition_costs) {
  if (phones.start == kNoState) Fail("the phone graph is empty");
  const ContextGraph context = ContextBuilder(phones, tree, model).Build();
  const auto cost_of = [&](float log_prob) { return with_transition_costs ? -log_prob : 0; };

  Fst result;
  StateNumbering<HmmPlace> places;
  const auto add_ways_out = [&](int node, int hmm, int hmm_state, float cost) {
    const int state = context.hmms[hmm][hmm_state];
    for (int i = 0; i < model.NumTransitions(state); ++i) {
      const int id = model.Id(state, i);
      if (model.IsSelfLoop(id)) continue;
      const HmmPlace next = model.IsFinal(id) ? HmmPlace{node, HmmPlace::kBetweenPhones, 0, state}
                                              : HmmPlace{node, hmm, model.NextHmmState(id), state};
      result.states.back().arcs.push_back(
          {id, id, cost + cost_of(model.LogProbIgnoringSelfLoop(id)), places.Number(next)});
    }
  };

  result.start = places.Number({context.fst.start, HmmPlace::kBetweenPhones, 0, 0});
  while (result.num_states() < places.size()) {
    const int s = result.AddState();
    const HmmPlace& place = places[s];
    float leaving = 0;
    if (const int loop = place.just_left == 0 ? 0 : model.SelfLoopOf(place.just_left)) {
      result.AddArc(s, {loop, loop, cost_of(model.LogProb(loop)), s});
      leaving = cost_of(model.LeavingLogProb(place.just_left));
    }
    if (place.hmm == HmmPlace::kBetweenPhones) {
      const Fst::State& node = context.fst.states[place.node];
      for (const Arc& arc : node.arcs) add_ways_out(arc.next, arc.input, 0, leaving + arc.cost);
      result.states[s].final_cost = leaving + node.final_cost;
    } else {
      add_ways_out(place.node, place.hmm, place.hmm_state, leaving);
    }
  }
  return result;
}

void RelabelWithPdfs(const TransitionModel& model, Fst& fst) {
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) arc.input = arc.output = model.Pdf(arc.input) + 1;
  }
}

}  // namespace jebena
