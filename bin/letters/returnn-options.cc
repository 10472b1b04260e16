#include "base/program.h"
#include "base/text.h"
#include "model/returnn.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the training options of a RETURNN JSON config as letter-train takes them, one on each line.\n"
      "letter-init --returnn reads the network.\n"
      "Usage: returnn-options <config>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const std::string file = options.Parse(1)[0];
    const ReturnnConfig config = ReturnnConfig::Read(file);
    if (!config.unused.empty()) Log("In {}, these have no effect here: {}", file, Join(config.unused, ", "));
    fmt::print("{}\n", Join(config.train_options, "\n"));
  });
}
