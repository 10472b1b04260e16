#include "base/files.h"
#include "base/program.h"
#include "work/overlaps.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Fails if an input of a recipe, or the audio of a data directory, lies where the recipe writes.\n"
      "Usage: check-overlaps <roles-and-paths> [<data-dir>...]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1, Options::kUnlimited);
    RefuseOverlaps(ReadFile(args[0]), {args.begin() + 1, args.end()});
  });
}
