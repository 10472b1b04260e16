#include "decoder/search_graph.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "base/error.h"
#include "hmm/transition_model.h"
#include "wfst/fst_io.h"

namespace jebena {

SearchGraph::SearchGraph(const Fst& fst, const TransitionModel& model)
    : SearchGraph(fst, model.pdf_table()) {}

SearchGraph::SearchGraph(const Fst& fst, std::span<const int> pdf_of_transition) {
  size_t num_arcs = 0;
  for (const Fst::State& state : fst.states) num_arcs += state.arcs.size();
  arcs_.reserve(num_arcs);
  states_.reserve(fst.num_states());
  for (const Fst::State& state : fst.states) AddState(state, pdf_of_transition);
  Finish(fst.start, pdf_of_transition);
}

SearchGraph::SearchGraph(const std::string& file, const TransitionModel& model) {
  // An array that grows is held twice while it moves. Room that is never written takes no memory.
  std::error_code no_plain_file;
  if (const auto bytes = std::filesystem::file_size(file, no_plain_file); !no_plain_file) {
    arcs_.reserve(bytes / sizeof(jebena::Arc));
    states_.reserve(bytes / (2 * sizeof(jebena::Arc)));
  }
  const int start = ScanFst(file, [&](const Fst::State& state) { AddState(state, model.pdf_table()); });
  InContext(file, [&] { Finish(start, model.pdf_table()); });
}

void SearchGraph::AddState(const Fst::State& state, std::span<const int> pdf_of_transition) {
  if (arcs_.size() + state.arcs.size() > std::numeric_limits<uint32_t>::max()) {
    Fail("the graph has more than 2^32 arcs; use a more heavily pruned language model");
  }
  const auto add_arcs = [&](bool emitting) {
    for (const auto& [input, output, cost, next] : state.arcs) {
      if ((input != kEpsilon) != emitting || cost == kInfiniteCost) continue;
      if (input >= pdf_of_transition.size()) {
        Fail(
            "the graph has transition id {}, but the model has only {}; make the graph again with this model",
            input, pdf_of_transition.size() - 1);
      }
      arcs_.push_back({emitting ? pdf_of_transition[input] : -1, cost, next, input, output});
    }
    return static_cast<uint32_t>(arcs_.size());
  };
  const auto begin = static_cast<uint32_t>(arcs_.size());
  states_.push_back({begin, add_arcs(true), add_arcs(false), state.final_cost});
}

// New numbers for the states, with which epsilon arcs lead forwards. A state keeps its turn unless it must
// wait for one of them, so neighbours stay close in memory.
std::vector<int> SearchGraph::EpsilonNumbers() const {
  std::vector<int> waiting_for(num_states()), numbers(num_states()), ready;
  for (const Arc& arc : arcs_) waiting_for[arc.next] += arc.transition == kEpsilon;
  int count = 0;
  for (int turn = 0; turn < num_states(); ++turn) {
    if (waiting_for[turn] > 0) continue;
    ready.assign(1, turn);
    for (size_t head = 0; head < ready.size(); ++head) {
      numbers[ready[head]] = count++;
      for (const Arc& arc : EpsilonArcs(ready[head])) {
        if (--waiting_for[arc.next] == 0 && arc.next < turn) ready.push_back(arc.next);
      }
    }
  }
  if (count < num_states()) Fail("the graph has a cycle of arcs that take no frame");
  return numbers;
}

void SearchGraph::Finish(int start, std::span<const int> pdf_of_transition) {
  for (const int pdf : pdf_of_transition.subspan(1)) num_pdfs_ = std::max(num_pdfs_, pdf + 1);
  std::vector<int> numbers = EpsilonNumbers();
  if (start != kNoState) start_ = numbers[start];
  for (Arc& arc : arcs_) arc.next = numbers[arc.next];
  for (int s = 0; s < num_states(); ++s) {
    while (numbers[s] != s) {
      std::swap(states_[s], states_[numbers[s]]);
      std::swap(numbers[s], numbers[numbers[s]]);
    }
  }
}

}  // namespace jebena
