#include "base/program.h"
#include "decoder/determinize_table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps one path, the best, for each word sequence.\n"
      "Usage: lattice-determinize [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TableDeterminizer determinizer{.prunes = false};
    determinizer.Register(options);
    options.Add("prune", &determinizer.prunes, "Keep only those within --beam");
    options.AddIgnored("beam-ratio");
    options.AddIgnored("num-loops");
    const auto args = options.Parse(2);
    determinizer.Run(args[0], args[1]);
  });
}
