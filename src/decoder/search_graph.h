// A graph from transition ids to words, laid out for searching.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wfst/fst.h"

namespace jebena {

class TransitionModel;

class SearchGraph {
 public:
  struct Arc {
    int pdf;  // -1 if the arc takes no frame.
    float cost;
    int next;
    int transition;
    int word;
  };

  // Throws if an input label is not one of the model's transition ids, or if epsilon arcs form a cycle.
  SearchGraph(const Fst& fst, const TransitionModel& model);
  // Entry 0 of the map is not used.
  SearchGraph(const Fst& fst, std::span<const int> pdf_of_transition);
  // Reads an FST straight into this layout, so that a large graph is never held twice.
  SearchGraph(const std::string& file, const TransitionModel& model);

  int start() const { return start_; }
  int num_states() const { return static_cast<int>(states_.size()); }
  // One more than the highest pdf of the model.
  int num_pdfs() const { return num_pdfs_; }
  float final_cost(int state) const { return states_[state].final_cost; }
  std::span<const Arc> EmittingArcs(int state) const {
    return Range(states_[state].begin, states_[state].epsilons);
  }
  // States are numbered so that each of these leads to a higher one.
  std::span<const Arc> EpsilonArcs(int state) const {
    return Range(states_[state].epsilons, states_[state].end);
  }
  std::span<const Arc> Arcs(int state) const { return Range(states_[state].begin, states_[state].end); }
  std::span<const Arc> arcs() const { return arcs_; }
  static uint64_t Rank(int state) { return state; }

 private:
  // Places in arcs_: the emitting arcs come first.
  struct State {
    uint32_t begin, epsilons, end;
    float final_cost;
  };

  std::span<const Arc> Range(uint32_t begin, uint32_t end) const {
    return {arcs_.data() + begin, end - begin};
  }
  void AddState(const Fst::State& state, std::span<const int> pdf_of_transition);
  std::vector<int> EpsilonNumbers() const;
  void Finish(int start, std::span<const int> pdf_of_transition);

  int start_ = kNoState;
  int num_pdfs_ = 0;
  std::vector<Arc> arcs_;
  std::vector<State> states_;
};

}  // namespace jebena
