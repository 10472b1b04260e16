// Moves the boundaries of a lattice's arcs to those of its words, which position-dependent phones show.
#pragma once

#include <map>
#include <string>

#include "base/options.h"
#include "hmm/transition_model.h"
#include "wfst/recut.h"

namespace jebena {

struct WordAlignerOptions {
  bool reorder = true;
  int silence_label = kEpsilon;
  int partial_word_label = kEpsilon;
  float max_expand = 0;

  void Register(Options& options);
};

struct WordAlignedLattice {
  CompactLattice lattice;  // Sorted. Without states if it has no path or outgrew `max_expand`.
  // False if a path stops inside a word, as after a partial decoding. That part has an arc all the same.
  bool complete = true;
};

class WordAligner {
 public:
  // `boundary_file` is a lang folder's phones/word_boundary.int.
  WordAligner(const TransitionModel& model, const std::string& boundary_file,
              const WordAlignerOptions& options = {});

  // The same paths, with the frames of one word, or of one phone between words, on each arc.
  WordAlignedLattice Align(CompactLattice lattice) const;
  bool IsBetweenWords(int transition) const { return PositionOf(transition) == Position::kNonword; }

 private:
  enum class Position { kNonword, kBegin, kInternal, kEnd, kSingleton };

  Position PositionOf(int transition) const;
  size_t FirstWordLength(const Unplaced& rest) const;

  const TransitionModel& model_;
  WordAlignerOptions options_;
  std::string boundary_file_;
  std::map<int, Position> positions_;  // By phone.
};

}  // namespace jebena
