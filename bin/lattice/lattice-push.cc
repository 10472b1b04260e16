#include "base/program.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Moves the costs and the frames of lattices as far towards the start as they can go.\n"
      "Usage: lattice-push [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool frames = true, costs = true;
    options.Add("push-strings", &frames, "Move the transition ids");
    options.Add("push-weights", &costs, "Move the costs");
    const auto args = options.Parse(2);

    FilterLattices<CompactLattice>(args[0], args[1], [&](CompactLattice lattice) {
      if (frames) PushTransitions(lattice);
      if (costs) PushLatticeCosts(lattice);
      return lattice;
    });
  });
}
