#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_ops.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Scales the graph and acoustic costs of lattices.\n"
      "Usage: lattice-scale [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    AcousticScaleOptions acoustic;
    bool compact = true;
    acoustic.Register(options);
    options.Add("lm-scale", &scale.graph, "The weight of graph costs");
    options.Add("acoustic2lm-scale", &scale.acoustic_to_graph,
                "Add this times the acoustic cost to the graph cost");
    options.Add("lm2acoustic-scale", &scale.graph_to_acoustic,
                "Add this times the graph cost to the acoustic cost");
    options.Add("write-compact", &compact, "If false, write an arc per frame");
    const auto args = options.Parse(2);
    scale.acoustic = acoustic.Value();

    const auto change = [&](auto lattice) {
      Scale(lattice, scale);
      return lattice;
    };
    if (compact) {
      FilterLattices<CompactLattice>(args[0], args[1], change);
    } else {
      FilterLattices<Lattice>(args[0], args[1], change);
    }
  });
}
