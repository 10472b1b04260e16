#include "base/program.h"
#include "hmm/transition_model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies the transition model out of any model file.\n"
      "Usage: copy-transition-model [options] <model-in> <transition-model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = false;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2);
    WriteObject(args[1], ReadTransitionModel(args[0]), binary);
  });
}
