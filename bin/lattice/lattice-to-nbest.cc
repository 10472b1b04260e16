#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/nbest.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the best paths of each lattice as lattices of their own, under the keys KEY-1, KEY-2, ...\n"
      "Usage: lattice-to-nbest [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    int count = 1;
    scale.Register(options);
    options.Add("n", &count, "The most paths per lattice");
    options.AddFixed("random", "false");
    options.AddIgnored("srand");
    const auto args = options.Parse(2);
    if (count < 1) Fail("--n must be at least 1");

    TableWriter<CompactLattice> writer(args[1]);
    ForEachLattice(args[0], [&](const std::string& key, const CompactLattice& lattice) {
      int rank = 0;
      for (const CompactLattice& path : BestPaths(lattice, count, scale))
        writer.Write(fmt::format("{}-{}", key, ++rank), path);
    });
    writer.Commit();
  });
}
