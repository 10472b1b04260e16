#include "hmm/alignment.h"

#include <algorithm>

namespace jebena {

std::vector<int> PhoneSegments::Phones() const {
  std::vector<int> phones;
  for (const PhoneSegment& segment : segments) phones.push_back(segment.phone);
  return phones;
}

bool IsReordered(const TransitionModel& model, std::span<const int> alignment) {
  model.CheckIds(alignment);
  // Where the state changes, a self-loop can stand on one side only, and that side tells the order.
  for (size_t t = 0; t + 1 < alignment.size(); ++t) {
    if (model.StateOf(alignment[t]) == model.StateOf(alignment[t + 1])) continue;
    if (model.IsSelfLoop(alignment[t])) return true;
    if (model.IsSelfLoop(alignment[t + 1])) return false;
  }
  return !alignment.empty() && !model.IsSelfLoop(alignment.front()) && model.IsSelfLoop(alignment.back());
}

PhoneSegments SplitIntoPhones(const TransitionModel& model, std::span<const int> alignment) {
  const bool reordered = IsReordered(model, alignment);
  const int frames = static_cast<int>(alignment.size());
  PhoneSegments result;
  for (int begin = 0, end = 0; begin < frames; begin = end) {
    const int phone = model.Phone(alignment[begin]);
    bool finished = false;
    while (!finished && end < frames && model.Phone(alignment[end]) == phone) {
      finished = model.IsFinal(alignment[end++]);
    }
    const int last_loop = model.SelfLoopOf(model.StateOf(alignment[end - 1]));
    while (reordered && end < frames && alignment[end] == last_loop) ++end;
    result.complete = result.complete && finished && model.HmmStateOf(alignment[begin]) == 0;
    result.segments.push_back({phone, begin, end - begin});
  }
  return result;
}

void Reorder(const TransitionModel& model, std::span<int> alignment) {
  for (size_t first = 0, t = 0; t < alignment.size(); ++t) {
    if (model.IsSelfLoop(alignment[t])) continue;
    std::swap(alignment[first], alignment[t]);
    first = t + 1;
  }
}

// Read backwards, the reordered form has its self-loops first.
void UndoReordering(const TransitionModel& model, std::span<int> alignment) {
  std::ranges::reverse(alignment);
  Reorder(model, alignment);
  std::ranges::reverse(alignment);
}

}  // namespace jebena
