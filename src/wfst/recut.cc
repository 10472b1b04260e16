#include "wfst/recut.h"

#include <compare>
#include <map>

#include "base/error.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

// A state of the result: a state of the input (kNoState past its end), and what is unplaced there.
struct Backlog {
  auto operator<=>(const Backlog&) const = default;  // NOLINT(modernize-use-nullptr)

  int state;
  std::vector<int> transitions, words;
};

class Recutter {
 public:
  Recutter(const CompactLattice& input, FunctionRef<std::optional<Cuts>(const Unplaced&)> cut)
      : input_(input), cut_(cut) {}

  CompactLattice Run(int64_t max_states) && {
    output_.start = Number({input_.start, {}, {}});
    while (output_.states.size() < backlogs_.size()) {
      // Reads on, along every path, until there is something to put on an arc.
      ways_.push_back({*backlogs_[output_.AddState()], {}});
      while (!ways_.empty()) {
        if (max_states > 0 && backlogs_.size() > max_states) return {};
        Way way = std::move(ways_.back());
        ways_.pop_back();
        Follow(way);
      }
    }
    return std::move(output_);
  }

 private:
  struct Way {
    Backlog backlog;
    LatticeCost cost;
  };

  int Number(Backlog backlog) {
    const auto [place, is_new] = numbers_.try_emplace(std::move(backlog), backlogs_.size());
    if (is_new) backlogs_.push_back(&place->first);
    return place->second;
  }

  void Follow(const Way& way) {
    const Backlog& backlog = way.backlog;
    const bool at_end = backlog.state == kNoState;
    if (!backlog.transitions.empty() || !backlog.words.empty()) {
      if (const auto cuts = cut_({backlog.transitions, backlog.words, at_end})) {
        for (const Cut& cut : *cuts) Emit(Way(way), cut);
        return;
      }
      JEBENA_CHECK(!at_end);
    }
    if (at_end) {
      LatticeCost& final_cost = output_.states.back().final_cost;
      if (way.cost.total() < final_cost.total()) final_cost = way.cost;
      return;
    }
    const CompactLattice::State& state = input_.states[backlog.state];
    for (const auto& arc : state.arcs) ReadOn(way, arc.label, arc.transitions, arc.cost, arc.next);
    if (state.is_final()) ReadOn(way, kEpsilon, state.final_transitions, state.final_cost, kNoState);
  }

  void ReadOn(Way way, int word, const std::vector<int>& ids, LatticeCost cost, int next) {
    way.backlog.state = next;
    way.backlog.transitions.insert(way.backlog.transitions.end(), ids.begin(), ids.end());
    if (word != kEpsilon) way.backlog.words.push_back(word);
    way.cost = way.cost + cost;
    ways_.push_back(std::move(way));
  }

  void Emit(Way&& way, const Cut& cut) {
    std::vector<int>& transitions = way.backlog.transitions;
    std::vector<int> ids(transitions.begin(), transitions.begin() + cut.frames);
    transitions.erase(transitions.begin(), transitions.begin() + cut.frames);
    if (cut.takes_word) way.backlog.words.erase(way.backlog.words.begin());
    output_.states.back().arcs.push_back(
        {cut.label, way.cost, std::move(ids), Number(std::move(way.backlog))});
  }

  const CompactLattice& input_;
  FunctionRef<std::optional<Cuts>(const Unplaced&)> cut_;
  std::map<Backlog, int> numbers_;
  std::vector<const Backlog*> backlogs_;
  std::vector<Way> ways_;
  CompactLattice output_;
};

}  // namespace

CompactLattice Recut(CompactLattice lattice, FunctionRef<std::optional<Cut>(const Unplaced&)> cut,
                     int64_t max_states) {
  const auto one_way = [&](const Unplaced& rest) {
    const std::optional<Cut> only = cut(rest);
    return only ? std::optional(Cuts{*only}) : std::nullopt;
  };
  return RecutEveryWay(std::move(lattice), one_way, max_states);
}

CompactLattice RecutEveryWay(CompactLattice lattice, FunctionRef<std::optional<Cuts>(const Unplaced&)> cuts,
                             int64_t max_states) {
  Connect(lattice);
  if (lattice.start == kNoState) return {};
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
  CompactLattice result = Recutter(lattice, cuts).Run(max_states);
  Connect(result);
  JEBENA_CHECK(TopSort(result));
  return result;
}

}  // namespace jebena
