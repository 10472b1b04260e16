#include "base/program.h"
#include "model/changes.h"
#include "model/model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Logs how much the parameters of each component differ between two networks or acoustic models.\n"
      "Usage: nnet3-show-progress [options] <old-nnet> <new-nnet>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    options.AddIgnored("use-gpu");
    const auto args = options.Parse(2, 3);
    if (!args[2].empty()) Fail("examples are not supported; give the two networks alone");
    LogParameterChanges(ReadNetwork(args[0]), ReadNetwork(args[1]));
  });
}
