#include "base/files.h"
#include "base/program.h"
#include "model/model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Describes an acoustic model.\n"
      "Usage: nnet3-am-info [options] <model-in>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1);
    WriteFile("-", Describe(ReadAcousticModel(args[0])));
  });
}
