#include "decoder/determinize_table.h"

#include "decoder/determinize_lattice.h"
#include "decoder/lattice_filter.h"

namespace jebena {

void TableDeterminizer::Register(Options& options) {
  options.Add("acoustic-scale", &acoustic_scale, "The weight of acoustic costs while paths are compared");
  options.Add("beam", &beam, "Keep the word sequences whose scaled cost is this close to the best");
  options.Add("max-mem", &max_mem, "Narrow the beam if the work needs more bytes than this");
  options.AddFixed("write-compact", "true");
  options.AddFixed("minimize", "false");
  options.AddFixed("delta", "0.000976562");
  options.AddFixed("max-arcs", "-1");
  options.AddFixed("max-states", "-1");
  options.AddFixed("retry-cutoff", "0.5");
  options.AddIgnored("max-loop");
}

void TableDeterminizer::Run(const std::string& rspecifier, const std::string& wspecifier) const {
  constexpr float kAllPaths = 4096;
  const LatticeScale scale{.acoustic = acoustic_scale}, unscale = scale.Inverse();
  const float wanted = prunes ? beam : kAllPaths;
  const auto determinize = [&](Lattice lattice) {
    Scale(lattice, scale);
    DeterminizedLattice result = DeterminizeWords(std::move(lattice), wanted, max_mem);
    if (result.beam < wanted) Warn("--max-mem narrowed a lattice's beam to {:.3g}", result.beam);
    Scale(result.lattice, unscale);
    return std::move(result.lattice);
  };
  FilterLattices<Lattice>(rspecifier, wspecifier, determinize, threads);
}

}  // namespace jebena
