#include "base/files.h"
#include "base/program.h"
#include "hmm/transition_model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the sizes of the transition model in any model file.\n"
      "Usage: am-info [options] <model>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    WriteFile("-", ReadTransitionModel(options.Parse(1)[0]).Info());
  });
}
