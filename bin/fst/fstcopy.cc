#include "base/program.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a table of FSTs.\n"
      "Usage: fstcopy <fst-rspecifier> <fst-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    Log("Copied {} FSTs.", CopyTable<Fst>(args[0], args[1]));
  });
}
