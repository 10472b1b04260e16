// Gives a supervision's paths the costs that the denominator gives them. The numerator is then a part of the
// denominator, and the objective cannot rise above zero.
#pragma once

#include "chain/supervision.h"

namespace jebena {

class Normalizer {
 public:
  // Takes normalization.fst, and a scale for its costs.
  Normalizer(Fst fst, float scale);

  // Each pdf sequence is left with one path, which costs the least it did plus the least it does in the
  // normalization FST. A graph with loops keeps a path for each one there instead, as determinising it might
  // never end. False, with no change, if that FST has none of the sequences.
  [[nodiscard]] bool Apply(Supervision& supervision) const;

 private:
  Fst Intersect(const Fst& supervision) const;

  // Arcs are sorted by label.
  Fst fst_;
};

}  // namespace jebena
