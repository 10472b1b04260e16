#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_ops.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds a cost to each word of lattices.\n"
      "Usage: lattice-add-penalty [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float penalty = 0;
    options.Add("word-ins-penalty", &penalty, "What to add to the graph cost of each word");
    const auto args = options.Parse(2);

    FilterLattices<CompactLattice>(args[0], args[1], [&](CompactLattice lattice) {
      AddWordPenalty(lattice, penalty);
      return lattice;
    });
  });
}
