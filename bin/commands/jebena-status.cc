#include "base/program.h"
#include "report/status.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Shows how far a run has come, its running and failed jobs, its warnings and its scores. The folder is "
      "a\n"
      "recipe's work folder, by default the current one, or any within it.\n"
      "Usage: jebena status [options] [<folder>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(0, 1);
    fmt::print("{}", FormatStatus(RunRecord::Read(args[0].empty() ? "." : args[0])));
  });
}
