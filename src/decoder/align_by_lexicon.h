// Moves the boundaries of a lattice's arcs to those of its words, for phones that do not show them.
#pragma once

#include <map>

#include "decoder/align_words.h"

namespace jebena {

class LexiconAligner {
 public:
  // `lexicon_file` is a lang folder's phones/align_lexicon.int. The options' silence_label is not used.
  LexiconAligner(const TransitionModel& model, const std::string& lexicon_file,
                 const WordAlignerOptions& options);

  WordAlignedLattice Align(const CompactLattice& lattice) const;

 private:
  struct Pronunciation {
    int label;
    std::vector<int> phones;
  };

  std::optional<Cuts> CutsOf(const Unplaced& rest, bool is_forced) const;

  const TransitionModel& model_;
  WordAlignerOptions options_;
  std::multimap<int, Pronunciation> lexicon_;  // By word; epsilon has those of the pauses.
};

}  // namespace jebena
