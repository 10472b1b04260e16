#include "base/program.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes how many arcs of each lattice cover each frame, and passes the lattices on if asked.\n"
      "Usage: lattice-depth-per-frame <lattice-rspecifier> <depths-wspecifier> [<lattice-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 3);

    TableWriter<std::vector<int>> depths(args[1]);
    TableWriter<CompactLattice> lattices(args[2]);
    ForEachLattice(args[0], [&](const std::string& key, const CompactLattice& lattice) {
      depths.Write(key, DepthPerFrame(lattice));
      lattices.Write(key, lattice);
    });
    depths.Commit();
    lattices.Commit();
  });
}
