#include "align/hmm_textgrids.h"
#include "base/program.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a TextGrid for each recording, with the words and phones of its utterances, and prints the ids "
      "of\n"
      "those that have no alignment.\n"
      "Usage: ali-to-textgrids [options] <lang-dir> <model> <data-dir> <ali-rspecifier> <folder>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    HmmTextGrids grids;
    grids.Register(options);
    const auto args = options.Parse(5);
    for (const std::string& id : grids.Write(args[0], args[1], args[2], args[3], args[4]))
      fmt::print("{}\n", id);
  });
}
