// Lattices: acyclic graphs of hypotheses, which keep graph and acoustic costs apart.
#pragma once

#include <vector>

#include "table/codec.h"
#include "wfst/fst.h"

namespace jebena {

struct LatticeCost {
  float graph = 0;
  float acoustic = 0;

  static constexpr LatticeCost Infinite() { return {kInfiniteCost, kInfiniteCost}; }
  float total() const { return graph + acoustic; }
  LatticeCost operator+(LatticeCost other) const { return {graph + other.graph, acoustic + other.acoustic}; }
  LatticeCost operator-(LatticeCost other) const { return {graph - other.graph, acoustic - other.acoustic}; }
};

// At most one frame per arc.
struct Lattice {
  struct Arc {
    int input;   // A transition id.
    int output;  // A word.
    LatticeCost cost;
    int next;
  };
  struct State {
    std::vector<Arc> arcs;
    LatticeCost final_cost = LatticeCost::Infinite();

    bool is_final() const { return final_cost.graph != kInfiniteCost; }
  };

  int num_states() const { return static_cast<int>(states.size()); }
  int AddState() {
    states.emplace_back();
    return num_states() - 1;
  }

  int start = kNoState;
  std::vector<State> states;
};

// An acceptor of words (or phones). Arcs and final states carry the transition ids of any number of frames.
struct CompactLattice {
  struct Arc {
    int label;
    LatticeCost cost;
    std::vector<int> transitions;
    int next;
  };
  struct State {
    std::vector<Arc> arcs;
    LatticeCost final_cost = LatticeCost::Infinite();
    std::vector<int> final_transitions;

    bool is_final() const { return final_cost.graph != kInfiniteCost; }
  };

  int num_states() const { return static_cast<int>(states.size()); }
  int AddState() {
    states.emplace_back();
    return num_states() - 1;
  }

  int start = kNoState;
  std::vector<State> states;
};

// Each of the two reads what the other wrote.
JEBENA_DECLARE_CODEC(Lattice, kSelfDescribed);
JEBENA_DECLARE_CODEC(CompactLattice, kSelfDescribed);

// The same paths in the other form. A label and a cost stay on the first frame of their arc.
Lattice Expand(const CompactLattice& lattice);
CompactLattice Compact(const Lattice& lattice);

}  // namespace jebena
