// N-best lists. A path is a lattice whose states follow one another in order.
#pragma once

#include <vector>

#include "decoder/lattice_ops.h"

namespace jebena {

// The `count` best paths of a sorted lattice were it scaled, best first. Their costs stay as they are.
std::vector<CompactLattice> BestPaths(const CompactLattice& lattice, int count,
                                      const LatticeScale& scale = {});

// Throws if a sorted, connected lattice has several paths.
void CheckIsPath(const CompactLattice& lattice);

// The inverse of ContentsOf. Which frames go with which word is arbitrary until the words are aligned.
CompactLattice MakePath(const PathContents& contents);

}  // namespace jebena
