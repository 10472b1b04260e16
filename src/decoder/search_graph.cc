#include "decoder/search_graph.h"

#include <algorithm>

#include "base/error.h"
#include "hmm/transition_model.h"

namespace jebena {
namespace {

// An order in which epsilon arcs lead forwards. A state keeps its turn unless it must wait for one of them,
// so neighbours stay close in memory.
std::vector<int> EpsilonOrder(const Fst& fst) {
  std::vector<int> waiting_for(fst.num_states()), order;
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) waiting_for[arc.next] += arc.input == kEpsilon;
  }
  order.reserve(fst.num_states());
  for (int turn = 0; turn < fst.num_states(); ++turn) {
    if (waiting_for[turn] > 0) continue;
    order.push_back(turn);
    for (size_t head = order.size() - 1; head < order.size(); ++head) {
      for (const Arc& arc : fst.states[order[head]].arcs) {
        if (arc.input == kEpsilon && --waiting_for[arc.next] == 0 && arc.next < turn)
          order.push_back(arc.next);
      }
    }
  }
  if (order.size() < fst.num_states()) Fail("the graph has a cycle of arcs that take no frame");
  return order;
}

}  // namespace

SearchGraph::SearchGraph(const Fst& fst, const TransitionModel& model)
    : SearchGraph(fst, model.pdf_table()) {}

SearchGraph::SearchGraph(const Fst& fst, std::span<const int> pdf_of_transition) {
  for (const int pdf : pdf_of_transition.subspan(1)) num_pdfs_ = std::max(num_pdfs_, pdf + 1);
  const std::vector<int> order = EpsilonOrder(fst);
  std::vector<int> number(order.size());
  size_t num_arcs = 0;
  for (int place = 0; place < order.size(); ++place) {
    number[order[place]] = place;
    num_arcs += fst.states[place].arcs.size();
  }
  if (fst.start != kNoState) start_ = number[fst.start];

  arcs_.reserve(num_arcs);
  bounds_.reserve(2 * order.size() + 1);
  bounds_.push_back(0);
  for (const int s : order) {
    final_costs_.push_back(fst.states[s].final_cost);
    for (const bool emitting : {true, false}) {
      for (const auto& [input, output, cost, next] : fst.states[s].arcs) {
        if ((input != kEpsilon) != emitting || cost == kInfiniteCost) continue;
        if (input >= pdf_of_transition.size()) {
          Fail(
              "the graph has transition id {}, but the model has only {}; make the graph again with this "
              "model",
              input, pdf_of_transition.size() - 1);
        }
        arcs_.push_back({emitting ? pdf_of_transition[input] : -1, cost, number[next], input, output});
      }
      bounds_.push_back(arcs_.size());
    }
  }
}

std::vector<int> SearchGraph::Pdfs() const {
  std::vector<char> used(num_pdfs_);
  for (const Arc& arc : arcs_) {
    if (arc.pdf >= 0) used[arc.pdf] = 1;
  }
  std::vector<int> pdfs;
  for (int pdf = 0; pdf < num_pdfs_; ++pdf) {
    if (used[pdf]) pdfs.push_back(pdf);
  }
  return pdfs;
}

}  // namespace jebena
