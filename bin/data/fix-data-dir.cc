#include "base/program.h"
#include "data/editing.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Sorts a data directory and drops the utterances that some of its files lack. The old files go under "
      ".backup.\n"
      "Usage: fix_data_dir.sh <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    fmt::print("fix_data_dir.sh: {}\n", FixDataDir(options.Parse(1)[0]));
  });
}
