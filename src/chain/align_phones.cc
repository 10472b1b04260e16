#include "chain/align_phones.h"

#include <algorithm>

#include "base/error.h"
#include "chain/state_numbering.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

// A state of the result: a state of the input (kNoState past its end), and what has been read on the way
// there but is on no arc yet.
struct Backlog {
  auto operator<=>(const Backlog&) const = default;  // NOLINT(modernize-use-nullptr)

  int state;
  std::vector<int> transitions, words;
};

class PhoneAligner {
 public:
  PhoneAligner(const CompactLattice& input, const TransitionModel& model, bool reordered,
               bool label_with_phones)
      : input_(input), model_(model), reordered_(reordered), label_with_phones_(label_with_phones) {}

  PhoneAlignedLattice Run() && {
    CompactLattice& output = result_.lattice;
    output.start = backlogs_.Number({input_.start, {}, {}});
    while (output.num_states() < backlogs_.size()) {
      // Reads on, along every path, until there is something to put on an arc.
      ways_.push_back({backlogs_[output.AddState()], {}});
      while (!ways_.empty()) {
        Way way = std::move(ways_.back());
        ways_.pop_back();
        Follow(std::move(way));
      }
    }
    return std::move(result_);
  }

 private:
  struct Way {
    Backlog backlog;
    LatticeCost cost;
  };

  // 0 if its end is not known yet.
  size_t FirstPhoneLength(const Backlog& backlog) const {
    const std::vector<int>& ids = backlog.transitions;
    auto end = std::ranges::find_if(ids, [&](int id) { return model_.IsFinal(id); });
    if (end == ids.end()) return 0;
    ++end;
    if (reordered_) {
      end = std::find_if_not(end, ids.end(), [&](int id) { return model_.IsSelfLoop(id); });
      if (end == ids.end() && backlog.state != kNoState) return 0;
    }
    return end - ids.begin();
  }

  void Follow(Way way) {
    const Backlog& backlog = way.backlog;
    if (const size_t length = FirstPhoneLength(backlog)) return Emit(std::move(way), length);
    if (backlog.state != kNoState) {
      const CompactLattice::State& state = input_.states[backlog.state];
      for (const auto& arc : state.arcs) ReadOn(way, arc.label, arc.transitions, arc.cost, arc.next);
      if (state.is_final()) ReadOn(way, kEpsilon, state.final_transitions, state.final_cost, kNoState);
    } else if (!backlog.transitions.empty() || !backlog.words.empty()) {
      const size_t length = backlog.transitions.size();
      if (length > 0) result_.complete = false;
      Emit(std::move(way), length);
    } else {
      LatticeCost& final_cost = result_.lattice.states.back().final_cost;
      if (way.cost.total() < final_cost.total()) final_cost = way.cost;
    }
  }

  void ReadOn(Way way, int word, const std::vector<int>& ids, LatticeCost cost, int next) {
    model_.CheckIds(ids);
    way.backlog.state = next;
    way.backlog.transitions.insert(way.backlog.transitions.end(), ids.begin(), ids.end());
    if (word != kEpsilon && !label_with_phones_) way.backlog.words.push_back(word);
    way.cost = way.cost + cost;
    ways_.push_back(std::move(way));
  }

  void Emit(Way&& way, size_t length) {
    std::vector<int>& transitions = way.backlog.transitions;
    std::vector<int>& words = way.backlog.words;
    std::vector<int> ids(transitions.begin(), transitions.begin() + length);
    transitions.erase(transitions.begin(), transitions.begin() + length);
    if (!std::ranges::all_of(ids, [&](int id) { return model_.Phone(id) == model_.Phone(ids[0]); })) {
      Fail("the phone changes before its HMM ends: the model or --reorder does not match the lattice");
    }
    int label = label_with_phones_ ? model_.Phone(ids[0]) : kEpsilon;
    if (!words.empty()) {
      label = words.front();
      words.erase(words.begin());
    }
    result_.lattice.states.back().arcs.push_back(
        {label, way.cost, std::move(ids), backlogs_.Number(way.backlog)});
  }

  const CompactLattice& input_;
  const TransitionModel& model_;
  const bool reordered_, label_with_phones_;
  StateNumbering<Backlog> backlogs_;
  std::vector<Way> ways_;
  PhoneAlignedLattice result_;
};

}  // namespace

PhoneAlignedLattice AlignPhones(CompactLattice lattice, const TransitionModel& model, bool reordered,
                                bool label_with_phones) {
  Connect(lattice);
  if (lattice.start == kNoState) return {};
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
  PhoneAlignedLattice aligned = PhoneAligner(lattice, model, reordered, label_with_phones).Run();
  JEBENA_CHECK(TopSort(aligned.lattice));
  return aligned;
}

}  // namespace jebena
