#include "adapt/adapt.h"
#include "base/program.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a bundle that knows new words, expects the language of a text, or hears only some phrases. It "
      "needs\n"
      "no recordings.\n"
      "Usage: jebena adapt [options] <bundle> <new-bundle>\n"
      " e.g.: jebena adapt --words names.txt model our-model";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AdaptOptions adapt;
    adapt.Register(options);
    const auto args = options.Parse(2);
    AdaptBundle(args[0], args[1], adapt);
  });
}
