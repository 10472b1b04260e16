#include "graph/context.h"

#include <algorithm>

#include "base/error.h"
#include "graph/sequence_numbers.h"
#include "wfst/growth.h"
#include "wfst/index_map.h"

namespace jebena {
namespace {

// A state is one of the input's, with the last context_width - 1 phones. After a final state it has no input
// state, and reads the phone 0 until every phone has been the centre of a window.
class ContextExpander {
 public:
  ContextExpander(const Fst& input, int width, int centre, std::vector<int> disambig)
      : input_(input), width_(width), centre_(centre), disambig_(std::move(disambig)) {
    std::ranges::sort(disambig_);
  }

  ContextFst Run() {
    LabelOf({});
    if (input_.start == kNoState) return std::move(result_);
    result_.fst.start = StateOf(input_.start, HistoryOf(std::vector<int>(width_ - 1)));
    Growth growth("states given their context");
    for (int s = 0; s < origins_.size(); ++s) {
      Expand(s);
      growth.Step();
    }
    return std::move(result_);
  }

 private:
  struct Origin {
    int state, history;
  };
  struct Shift {
    int label, history;
  };

  void Expand(int s) {
    const auto [state, history] = origins_[s];
    const float final_cost = state == kNoState ? 0 : input_.states[state].final_cost;
    const std::vector<int>& phones = histories_[history];
    if (std::all_of(phones.begin() + centre_, phones.end(), [](int phone) { return phone == 0; })) {
      result_.fst.states[s].final_cost = final_cost;
    } else if (final_cost != kInfiniteCost) {
      AddArc(s, ShiftIn(history, 0), {0, kEpsilon, final_cost, kNoState});
    }
    if (state == kNoState) return;
    result_.fst.states[s].arcs.reserve(input_.states[state].arcs.size());
    for (const Arc& arc : input_.states[state].arcs) {
      if (arc.input == kEpsilon) {
        AddArc(s, {kEpsilon, history}, arc);
      } else if (std::ranges::binary_search(disambig_, arc.input)) {
        AddArc(s, {LabelOf({-arc.input}), history}, arc);
      } else {
        AddArc(s, ShiftIn(history, arc.input), arc);
      }
    }
  }

  void AddArc(int from, Shift shift, const Arc& original) {
    const int next = StateOf(original.next, shift.history);
    result_.fst.AddArc(from, {shift.label, original.output, original.cost, next});
  }

  Shift ShiftIn(int history, int phone) {
    const int index = shift_index_.Insert(PairKey(history, phone), static_cast<int>(shifts_.size()));
    if (index == shifts_.size()) {
      std::vector<int> window = histories_[history];
      window.push_back(phone);
      // An epsilon in place of {0} would let a disambiguation symbol come before or after the first phone.
      const int label = window[centre_] != 0 ? LabelOf(window) : disambig_.empty() ? kEpsilon : LabelOf({0});
      shifts_.push_back({label, HistoryOf({window.begin() + 1, window.end()})});
    }
    return shifts_[index];
  }

  int LabelOf(const std::vector<int>& label) { return label_numbers_.Of(label, result_.labels); }
  int HistoryOf(const std::vector<int>& phones) { return history_numbers_.Of(phones, histories_); }

  int StateOf(int state, int history) {
    const int s = state_index_.Insert(PairKey(state, history), result_.fst.num_states());
    if (s == result_.fst.num_states()) {
      result_.fst.AddState();
      origins_.push_back({state, history});
    }
    return s;
  }

  const Fst& input_;
  int width_, centre_;
  std::vector<int> disambig_;

  ContextFst result_;
  std::vector<Origin> origins_;
  std::vector<std::vector<int>> histories_;
  std::vector<Shift> shifts_;
  IndexMap state_index_, shift_index_;
  SequenceNumbers label_numbers_, history_numbers_;
};

}  // namespace

ContextFst ExpandContext(const Fst& fst, int context_width, int central_position,
                         const std::vector<int>& disambig) {
  if (central_position < 0 || central_position >= context_width) {
    Fail("the central position {} is outside a context of {} phones", central_position, context_width);
  }
  return ContextExpander(fst, context_width, central_position, disambig).Run();
}

ContextLabels ContextLabels::Read(Reader& in) {
  ContextLabels result;
  for (int left = in.Count(); left > 0; --left) result.labels.push_back(in.IntList());
  if (result.labels.empty() || !result.labels[0].empty())
    Fail("expected the labels that fstcomposecontext wrote");
  return result;
}

void ContextLabels::Write(Writer& out) const {
  out.Int(static_cast<int>(labels.size()));
  for (const std::vector<int>& label : labels) out.IntList(label);
}

std::vector<int> ContextLabels::Disambiguating() const {
  std::vector<int> numbers;
  for (int number = 1; number < labels.size(); ++number) {
    if (!IsPhoneWindow(labels[number])) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace jebena
