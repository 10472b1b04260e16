#include "base/files.h"
#include "base/program.h"
#include "model/model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Describes a raw network, or that of an acoustic model.\n"
      "Usage: nnet3-info [options] <nnet-in>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1);
    WriteFile("-", Describe(ReadNetwork(args[0])));
  });
}
