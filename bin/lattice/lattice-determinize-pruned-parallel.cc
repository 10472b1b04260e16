#include "base/program.h"
#include "decoder/determinize_table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "As lattice-determinize-pruned, with several lattices at once.\n"
      "Usage: lattice-determinize-pruned-parallel [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TableDeterminizer determinizer;
    determinizer.Register(options);
    options.Add("num-threads", &determinizer.threads, "How many; the result is the same");
    options.AddIgnored("num-threads-total");
    const auto args = options.Parse(2);
    determinizer.Run(args[0], args[1]);
  });
}
