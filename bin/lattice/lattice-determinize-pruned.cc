#include "base/program.h"
#include "decoder/determinize_table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps one path, the best, for each word sequence near the best of all.\n"
      "Usage: lattice-determinize-pruned [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TableDeterminizer determinizer;
    determinizer.Register(options);
    const auto args = options.Parse(2);
    determinizer.Run(args[0], args[1]);
  });
}
