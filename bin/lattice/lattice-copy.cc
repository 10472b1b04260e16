#include "base/program.h"
#include "table/table.h"
#include "wfst/lattice.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies lattices, as from binary to text or between the two forms.\n"
      "Usage: lattice-copy [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool compact = true;
    options.Add("write-compact", &compact, "If false, write an arc per frame");
    options.AddFixed("include", "");
    options.AddFixed("exclude", "");
    options.AddIgnored("ignore-missing");
    const auto args = options.Parse(2);

    Log("Done copying {} lattices.",
        compact ? CopyTable<CompactLattice>(args[0], args[1]) : CopyTable<Lattice>(args[0], args[1]));
  });
}
