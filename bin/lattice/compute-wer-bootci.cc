#include "base/program.h"
#include "decoder/bootstrap.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints a word error rate with its 95% confidence interval, and how likely a second system is to be "
      "better.\n"
      "Usage: compute-wer-bootci [options] <reference-rspecifier> <hypothesis-rspecifier> "
      "[<hypothesis2-rspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string mode = "strict";
    int replications = 10000;
    AddScoringMode(options, &mode);
    options.Add("replications", &replications, "How many test sets to draw");
    const auto args = options.Parse(2, 3);

    std::vector<std::string> systems = {args[1]};
    if (!args[2].empty()) systems.push_back(args[2]);
    fmt::print("{}", BootstrapReport(ReadTranscripts(args[0]), systems, mode, replications));
  });
}
