#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/rescore.h"
#include "lm/const_arpa.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds the costs of a language model made by arpa-to-const-arpa to the graph costs of lattices.\n"
      "Usage: lattice-lmrescore-const-arpa [options] <lattice-rspecifier> <const-arpa> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float scale = 1;
    options.Add("lm-scale", &scale, "The weight of the model's costs; -1 takes them out");
    const auto args = options.Parse(3);

    const ConstArpa model(args[1]);
    FilterLattices<CompactLattice>(args[0], args[2], [&](CompactLattice lattice) {
      ConstArpaScorer scorer(model);
      return Rescore(std::move(lattice), scorer, scale);
    });
  });
}
