#include "base/program.h"
#include "decoder/determinize_lattice.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_ops.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps one path, the best, for each word sequence near the best of all.\n"
      "Usage: lattice-determinize-pruned [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    float beam = 10;
    int max_mem = 50000000;
    options.Add("acoustic-scale", &scale.acoustic, "The weight of acoustic costs while paths are compared");
    options.Add("beam", &beam, "Keep the word sequences whose scaled cost is this close to the best");
    options.Add("max-mem", &max_mem, "Narrow the beam if the work needs more bytes than this");
    options.AddFixed("write-compact", "true");
    options.AddFixed("minimize", "false");
    options.AddFixed("delta", "0.000976562");
    options.AddFixed("max-arcs", "-1");
    options.AddFixed("max-states", "-1");
    options.AddFixed("retry-cutoff", "0.5");
    options.AddIgnored("max-loop");
    const auto args = options.Parse(2);
    const LatticeScale unscale = scale.Inverse();

    FilterLattices<Lattice>(args[0], args[1], [&](Lattice lattice) {
      Scale(lattice, scale);
      DeterminizedLattice result = DeterminizeWords(std::move(lattice), beam, max_mem);
      if (result.beam < beam) Warn("--max-mem narrowed a lattice's beam to {:.3g}", result.beam);
      Scale(result.lattice, unscale);
      return std::move(result.lattice);
    });
  });
}
