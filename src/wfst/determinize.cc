// Weighted subset construction (Mohri, 1997) with epsilon closure. A state of the result is a set of input
// states, each with the cost and the output labels that its paths still owe.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "wfst/algorithms.h"
#include "wfst/growth.h"
#include "wfst/string_trie.h"
#include "wfst/subset_table.h"

namespace jebena {
namespace {

class Determinizer {
 public:
  Determinizer(const Fst& input, Semiring semiring, float tolerance)
      : input_(input), semiring_(semiring), tolerance_(tolerance), place_(input.num_states(), -1) {}

  Fst Run(int max_states) {
    if (input_.start == kNoState) return {};
    subset_ = {{input_.start, StringTrie::kEmpty, 0}};
    result_.start = StateOfSubset();
    Growth growth("states determinised");
    for (int id = 0; id < subsets_.size(); ++id) {
      if (max_states > 0 && result_.num_states() > max_states) {
        Fail("determinisation passed {} states; the graph may have no deterministic equivalent", max_states);
      }
      Close(subsets_[id]);
      AddFinalCost(state_of_subset_[id]);
      AddArcs(state_of_subset_[id]);
      growth.Step();
    }
    return std::move(result_);
  }

 private:
  struct Element {
    int state;
    int string;
    float cost;
  };
  struct Move {
    int label;
    Element to;
  };

  float Plus(float a, float b) const {
    const auto [low, high] = std::minmax(a, b);
    if (semiring_ == Semiring::kTropical || high == kInfiniteCost) return low;
    return low - std::log1p(std::exp(low - high));
  }

  void Merge(Element& into, const Element& other) const {
    if (into.string != other.string) {
      Fail("cannot determinise: one input sequence has two outputs; disambiguation symbols may be missing");
    }
    into.cost = Plus(into.cost, other.cost);
  }

  Element Follow(const Element& from, const Arc& arc) {
    return {arc.next, strings_.Append(from.string, arc.output), from.cost + arc.cost};
  }

  // Fills closure_ with all that input epsilons reach. Each visit passes on only the cost that arrived since
  // the last one, so that no path is counted twice.
  void Close(std::span<const Element> subset) {
    closure_.clear();
    unsent_.clear();
    queue_.clear();
    for (const Element& element : subset) Arrive(element);
    for (size_t head = 0; head < queue_.size(); ++head) {
      constexpr size_t kMostVisitsPerState = 10000;
      if (head > kMostVisitsPerState * closure_.size()) Fail("cannot determinise: a cycle of epsilons gains");
      Element from = closure_[queue_[head]];
      from.cost = std::exchange(unsent_[queue_[head]], kInfiniteCost);
      for (const Arc& arc : input_.states[from.state].arcs) {
        if (arc.input == kEpsilon && arc.cost != kInfiniteCost) Arrive(Follow(from, arc));
      }
    }
    for (const Element& element : closure_) place_[element.state] = -1;
  }

  void Arrive(const Element& element) {
    int& place = place_[element.state];
    if (place < 0) {
      place = static_cast<int>(closure_.size());
      closure_.push_back({element.state, element.string, kInfiniteCost});
      unsent_.push_back(kInfiniteCost);
    }
    const float before = closure_[place].cost;
    Merge(closure_[place], element);
    constexpr float kNegligible = 1e-6F;
    if (before - closure_[place].cost < kNegligible) return;
    if (unsent_[place] == kInfiniteCost) queue_.push_back(place);
    unsent_[place] = Plus(unsent_[place], element.cost);
  }

  void AddFinalCost(int from) {
    Element total = {kNoState, StringTrie::kEmpty, kInfiniteCost};
    for (const Element& element : closure_) {
      const Fst::State& state = input_.states[element.state];
      if (!state.is_final()) continue;
      if (total.cost == kInfiniteCost) total.string = element.string;
      Merge(total, {kNoState, element.string, element.cost + state.final_cost});
    }
    if (total.string == StringTrie::kEmpty) {
      result_.states[from].final_cost = total.cost;
    } else {
      const int end = result_.AddState();
      result_.states[end].final_cost = 0;
      AddChain(from, kEpsilon, total.string, total.cost, end);
    }
  }

  void AddArcs(int from) {
    moves_.clear();
    for (const Element& element : closure_) {
      for (const Arc& arc : input_.states[element.state].arcs) {
        if (arc.input != kEpsilon && arc.cost != kInfiniteCost)
          moves_.push_back({arc.input, Follow(element, arc)});
      }
    }
    std::sort(moves_.begin(), moves_.end(), [](const Move& a, const Move& b) {
      return std::tie(a.label, a.to.state, a.to.cost) < std::tie(b.label, b.to.state, b.to.cost);
    });
    for (auto move = moves_.begin(); move != moves_.end();) {
      const int label = move->label;
      subset_.clear();
      for (; move != moves_.end() && move->label == label; ++move) {
        if (subset_.empty() || subset_.back().state != move->to.state) {
          subset_.push_back(move->to);
        } else {
          Merge(subset_.back(), move->to);
        }
      }
      AddArcToSubset(from, label);
    }
  }

  // The arc takes the cost and the outputs that all elements share.
  void AddArcToSubset(int from, int label) {
    float cost = kInfiniteCost;
    int prefix = subset_[0].string;
    for (const Element& element : subset_) {
      cost = Plus(cost, element.cost);
      prefix = strings_.CommonPrefix(prefix, element.string);
    }
    for (Element& element : subset_) {
      element.cost -= cost;
      element.string = strings_.WithoutFirst(strings_.Length(prefix), element.string);
    }
    AddChain(from, label, prefix, cost, StateOfSubset());
  }

  int StateOfSubset() {
    const int id = subsets_.Insert(
        subset_, [&](const Element& a, const Element& b) { return std::abs(a.cost - b.cost) <= tolerance_; });
    if (id == state_of_subset_.size()) state_of_subset_.push_back(result_.AddState());
    return state_of_subset_[id];
  }

  void AddChain(int from, int label, int string, float cost, int to) {
    const std::vector<int> outputs = strings_.Labels(string);
    for (size_t i = 0; i + 1 < outputs.size(); ++i) {
      const int between = result_.AddState();
      result_.AddArc(from, {std::exchange(label, kEpsilon), outputs[i], std::exchange(cost, 0), between});
      from = between;
    }
    result_.AddArc(from, {label, outputs.empty() ? kEpsilon : outputs.back(), cost, to});
  }

  const Fst& input_;
  Semiring semiring_;
  float tolerance_;
  Fst result_;
  StringTrie strings_;
  SubsetTable<Element> subsets_;
  std::vector<int> state_of_subset_;

  std::vector<Element> closure_, subset_;
  std::vector<int> place_;  // Of each input state in closure_, or -1.
  std::vector<float> unsent_;
  std::vector<int> queue_;
  std::vector<Move> moves_;
};

}  // namespace

Fst Determinize(const Fst& fst, Semiring semiring, int max_states) {
  return Determinize(fst, semiring, max_states, kCostTolerance);
}

Fst Determinize(const Fst& fst, Semiring semiring, int max_states, float tolerance) {
  return Determinizer(fst, semiring, tolerance).Run(max_states);
}

}  // namespace jebena
