// Weighted transducers as plain data. Weights are costs: negated natural logarithms.
#pragma once

#include <limits>
#include <vector>

namespace jebena {

constexpr int kEpsilon = 0;
constexpr int kNoState = -1;
constexpr float kInfiniteCost = std::numeric_limits<float>::infinity();

struct Arc {
  int input;
  int output;
  float cost;
  int next;
};

struct Fst {
  struct State {
    std::vector<Arc> arcs;
    float final_cost = kInfiniteCost;

    bool is_final() const { return final_cost != kInfiniteCost; }
  };

  int num_states() const { return static_cast<int>(states.size()); }
  int AddState() {
    states.emplace_back();
    return num_states() - 1;
  }
  void AddArc(int from, const Arc& arc) { states[from].arcs.push_back(arc); }

  int start = kNoState;
  std::vector<State> states;
};

}  // namespace jebena
