#include "graph/hmm_expansion.h"

#include <algorithm>

#include "base/error.h"
#include "graph/sequence_numbers.h"
#include "wfst/growth.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

class HmmExpander {
 public:
  HmmExpander(const ContextFst& graph, const ContextDependency& tree, const TransitionModel& model,
              float scale)
      : input_(graph.fst), model_(model), scale_(scale) {
    SequenceNumbers numbers;
    for (const std::vector<int>& label : graph.labels) {
      hmm_of_label_.push_back(IsPhoneWindow(label) ? numbers.Of(model.StatesInContext(tree, label), hmms_)
                                                   : -1);
    }
  }

  Fst Run() {
    result_.start = input_.start;
    result_.states.resize(input_.num_states());
    Growth growth("states given their HMMs", input_.num_states());
    for (int s = 0; s < input_.num_states(); ++s) {
      growth.Step();
      result_.states[s].final_cost = input_.states[s].final_cost;
      for (Arc arc : input_.states[s].arcs) {
        if (const int hmm = hmm_of_label_[arc.input]; hmm >= 0) {
          AddTransitions(s, hmm, 0, arc);
        } else {
          if (arc.input != kEpsilon) arc.input += model_.num_ids();
          result_.AddArc(s, arc);
        }
      }
    }
    return std::move(result_);
  }

 private:
  // The arcs that leave one state of an HMM, each with the output and the cost of `original`.
  void AddTransitions(int from, int hmm, int hmm_state, const Arc& original) {
    const int transition_state = hmms_[hmm][hmm_state];
    for (int index = 0; index < model_.NumTransitions(transition_state); ++index) {
      const int id = model_.Id(transition_state, index);
      if (model_.IsSelfLoop(id)) continue;
      const int next =
          model_.IsFinal(id) ? original.next : InnerState(hmm, model_.NextHmmState(id), original.next);
      result_.AddArc(
          from, {id, original.output, original.cost - scale_ * model_.LogProbIgnoringSelfLoop(id), next});
    }
  }

  // Arcs that have the same HMM and the same target share its inner states.
  int InnerState(int hmm, int hmm_state, int target) {
    const int copy = copies_.Insert(PairKey(hmm, target), static_cast<int>(inner_states_.size()));
    if (copy == inner_states_.size()) inner_states_.resize(copy + hmms_[hmm].size(), kNoState);
    if (inner_states_[copy + hmm_state] == kNoState) {
      const int state = inner_states_[copy + hmm_state] = result_.AddState();
      AddTransitions(state, hmm, hmm_state, {kEpsilon, kEpsilon, 0, target});
    }
    return inner_states_[copy + hmm_state];
  }

  const Fst& input_;
  const TransitionModel& model_;
  float scale_;
  // An HMM is the transition state of each of its emitting states; many windows have the same.
  std::vector<std::vector<int>> hmms_;
  std::vector<int> hmm_of_label_;

  Fst result_;
  IndexMap copies_;  // Where in inner_states_ the states of an HMM with a given target begin.
  std::vector<int> inner_states_;
};

}  // namespace

Fst ExpandHmms(const ContextFst& graph, const ContextDependency& tree, const TransitionModel& model,
               float transition_scale) {
  return HmmExpander(graph, tree, model, transition_scale).Run();
}

HmmTransducer MakeHmmTransducer(const ContextLabels& labels, const ContextDependency& tree,
                                const TransitionModel& model, float transition_scale) {
  ContextFst windows = {{0, {{{}, 0}}}, labels.labels};
  for (int label = 1; label < labels.labels.size(); ++label) {
    const std::vector<int>& window = labels.labels[label];
    if (!IsPhoneWindow(window)) continue;
    if (window.size() != tree.context_width()) {
      Fail(
          "the labels have a context of {} phones and the tree of {}; give fstcomposecontext the tree's "
          "--context-size",
          window.size(), tree.context_width());
    }
    windows.fst.AddArc(0, {label, label, 0, 0});
  }
  HmmTransducer h = {ExpandHmms(windows, tree, model, transition_scale), {}};
  for (const int label : labels.Disambiguating()) {
    h.disambig.push_back(model.num_ids() + 1 + static_cast<int>(h.disambig.size()));
    h.fst.AddArc(0, {h.disambig.back(), label, 0, 0});
  }
  return h;
}

void AddSelfLoops(Fst& fst, const TransitionModel& model, float self_loop_scale) {
  AddSelfLoops(fst, model, self_loop_scale, {});
}

void AddSelfLoops(Fst& fst, const TransitionModel& model, float self_loop_scale, std::vector<int> disambig) {
  if (fst.start == kNoState) return;
  std::ranges::sort(disambig);
  const auto takes_frame = [&](const Arc& arc) {
    return arc.input != kEpsilon && !std::ranges::binary_search(disambig, arc.input);
  };
  const auto loop_after = [&](const Arc& arc) {
    return takes_frame(arc) ? model.SelfLoopOf(model.StateOf(arc.input)) : kEpsilon;
  };
  constexpr int kUnseen = -1, kMixed = -2;
  const int num_original = fst.num_states();
  std::vector<int> loops(num_original, kUnseen);
  loops[fst.start] = kEpsilon;
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) {
      if (takes_frame(arc)) {
        model.CheckId(arc.input);
        if (model.IsSelfLoop(arc.input)) Fail("the graph already has self-loops");
      }
      int& loop = loops[arc.next];
      loop = loop == kUnseen || loop == loop_after(arc) ? loop_after(arc) : kMixed;
    }
  }

  // Where the arcs into a state want different loops, each loop gets a state of its own in front of it.
  IndexMap front_states;
  std::vector<int> behind;
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) {
      const int loop = loop_after(arc);
      if (loop == kEpsilon) continue;
      arc.cost -= self_loop_scale * model.LeavingLogProb(model.StateOf(arc.input));
      if (loops[arc.next] != kMixed) continue;
      const int front = front_states.Insert(PairKey(arc.next, loop), static_cast<int>(loops.size()));
      if (front == loops.size()) {
        loops.push_back(loop);
        behind.push_back(arc.next);
      }
      arc.next = front;
    }
  }
  // An epsilon arc costs the search an extra token, so a few arcs are copied instead.
  constexpr size_t kMostArcsCopied = 2;
  fst.states.reserve(loops.size());
  for (const int target : behind) {
    if (fst.states[target].arcs.size() <= kMostArcsCopied) {
      fst.states.push_back(fst.states[target]);
    } else {
      fst.states.push_back({{{kEpsilon, kEpsilon, 0, target}}});
    }
  }
  Growth growth("states given their self-loops", fst.num_states());
  for (int s = 0; s < fst.num_states(); ++s) {
    growth.Step();
    if (loops[s] <= 0) continue;
    fst.states[s].arcs.reserve(fst.states[s].arcs.size() + 1);  // And not twice as many.
    fst.AddArc(s, {loops[s], kEpsilon, 0 - self_loop_scale * model.LogProb(loops[s]), s});
  }
  Connect(fst);
}

}  // namespace jebena
