// A graph from transition ids to words, laid out for searching.
#pragma once

#include <cstdint>
#include <span>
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

  int start() const { return start_; }
  int num_states() const { return static_cast<int>(final_costs_.size()); }
  // One more than the highest pdf of the model.
  int num_pdfs() const { return num_pdfs_; }
  float final_cost(int state) const { return final_costs_[state]; }
  std::span<const Arc> EmittingArcs(int state) const { return Range(2 * static_cast<size_t>(state)); }
  // States are numbered so that each of these leads to a higher one.
  std::span<const Arc> EpsilonArcs(int state) const { return Range(2 * static_cast<size_t>(state) + 1); }
  // The pdfs that occur, in increasing order.
  std::vector<int> Pdfs() const;

 private:
  std::span<const Arc> Range(size_t index) const {
    return {arcs_.data() + bounds_[index], arcs_.data() + bounds_[index + 1]};
  }

  int start_ = kNoState;
  int num_pdfs_ = 0;
  std::vector<Arc> arcs_;
  std::vector<uint32_t> bounds_;
  std::vector<float> final_costs_;
};

}  // namespace jebena
