#include "base/program.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps only the best arcs at each frame.\n"
      "Usage: lattice-limit-depth [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    int most = 1000;
    options.Add("acoustic-scale", &scale.acoustic, "The weight of acoustic costs while arcs are compared");
    options.Add("max-arcs-per-frame", &most, "How many");
    const auto args = options.Parse(2);
    const LatticeScale unscale = scale.Inverse();

    FilterLattices<CompactLattice>(args[0], args[1], [&](CompactLattice lattice) {
      Scale(lattice, scale);
      LimitDepth(lattice, most);
      Scale(lattice, unscale);
      return lattice;
    });
  });
}
