#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_ops.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Removes the arcs that are on no path near the best.\n"
      "Usage: lattice-prune [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AcousticScaleOptions acoustic;
    float beam = 10;
    acoustic.Register(options);
    options.Add("beam", &beam, "Keep the paths whose scaled cost is this close to the best");
    const auto args = options.Parse(2);
    const LatticeScale scale = {.acoustic = acoustic.Value()}, unscale = scale.Inverse();

    FilterLattices<CompactLattice>(args[0], args[1], [&](CompactLattice lattice) {
      Scale(lattice, scale);
      Prune(lattice, beam);
      Scale(lattice, unscale);
      return lattice;
    });
  });
}
