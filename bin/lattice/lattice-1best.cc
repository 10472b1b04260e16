#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_ops.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Reduces each lattice to its best path, whose costs stay as they were.\n"
      "Usage: lattice-1best [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    float penalty = 0;
    scale.Register(options);
    options.Add("word-ins-penalty", &penalty, "A cost per word, for the choice of the path");
    const auto args = options.Parse(2);

    FilterLattices<CompactLattice>(args[0], args[1], [&](CompactLattice lattice) {
      SortLattice(lattice);
      return BestPath(lattice, scale, penalty);
    });
  });
}
