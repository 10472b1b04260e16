// Alignments: one transition id per frame.
//
// In the plain order, a state's self-loops come before the arc that leaves it. Graphs are built "reordered"
// by default, which puts them after it.
#pragma once

#include <span>
#include <vector>

#include "hmm/transition_model.h"

namespace jebena {

struct PhoneSegment {
  int phone;
  int begin, length;  // In frames.
};

struct PhoneSegments {
  std::vector<int> Phones() const;

  std::vector<PhoneSegment> segments;
  // False if a phone stops before the end of its HMM, as in a partial decoding.
  bool complete = true;
};

// These take either order, and throw if an id is not the model's.
bool IsReordered(const TransitionModel& model, std::span<const int> alignment);
PhoneSegments SplitIntoPhones(const TransitionModel& model, std::span<const int> alignment);

// From the plain order, and back to it.
void Reorder(const TransitionModel& model, std::span<int> alignment);
void UndoReordering(const TransitionModel& model, std::span<int> alignment);

}  // namespace jebena
