#include "base/program.h"
#include "base/text.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"
#include "table/specifier.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Composes lattices with an FST, whose costs count as the graph's, or each with its own FST or "
      "lattice.\n"
      "Usage: lattice-compose [options] <lattice-rspecifier> <fst|rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string with_fsts = "auto";
    int fallback = -1;
    bool compact = true;
    options.Add("compose-with-fst", &with_fsts, "true if the table is of FSTs");
    options.Add("phi-label", &fallback,
                "An input of the second that is taken only if no other fits, such as #0");
    options.Add("write-compact", &compact, "If false, write an arc for each frame");
    options.AddFixed("rho-label", "-1");
    options.AddIgnored("num-states-cache");
    const auto args = options.Parse(3);

    Lattice second;
    std::optional<RandomAccessReader<Fst>> fsts;
    std::optional<RandomAccessReader<Lattice>> lattices;
    if (!IsSpecifier(args[1])) {
      second = SortedByInput(ReadFst(args[1]));
    } else if (with_fsts != "auto" && ParseBool(with_fsts)) {
      fsts.emplace(args[1]);
    } else {
      lattices.emplace(args[1]);
    }
    const auto compose = [&](const std::string& key, const Lattice& first) {
      if (fsts) second = fsts->Find(key) ? SortedByInput(fsts->At(key)) : Lattice();
      if (lattices) second = lattices->Find(key) ? SortedByInput(lattices->At(key)) : Lattice();
      return ComposeLattices(first, second, fallback);
    };
    if (!compact) return FilterLattices<Lattice>(args[0], args[2], compose);
    FilterLattices<Lattice>(args[0], args[2], [&](const std::string& key, const Lattice& first) {
      return Compact(compose(key, first));
    });
  });
}
