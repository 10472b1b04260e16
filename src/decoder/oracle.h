// The path of a lattice that is nearest to a transcript.
#pragma once

#include <set>

#include "wfst/lattice.h"

namespace jebena {

struct OraclePath {
  int errors() const { return insertions + deletions + substitutions; }

  CompactLattice path;
  std::vector<int> words;  // Without the wildcards.
  int reference_words = 0, insertions = 0, deletions = 0, substitutions = 0;
};

// Of a sorted, connected lattice. The wildcards count for nothing, on either side. Among paths with as few
// errors, it takes the cheapest.
OraclePath FindOracle(const CompactLattice& lattice, std::vector<int> reference,
                      const std::set<int>& wildcards);

}  // namespace jebena
