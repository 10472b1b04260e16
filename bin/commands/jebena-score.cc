#include "base/program.h"
#include "report/comparison.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints word and character error rates with their intervals and, of two systems, whether they differ "
      "by more\n"
      "than chance. Each file is a corpus in any form that a recipe takes, the output of 'jebena "
      "transcribe', lines\n"
      "of 'id words', or plain text.\n"
      "Usage: jebena score [options] <reference> <hypothesis> [<other-hypothesis>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ImportOptions reading = {.spoken_form = true};
    reading.Register(options);
    const auto args = options.Parse(2, 3);
    fmt::print("{}", ScoreSystems(args[0], std::span(args).subspan(1, args[2].empty() ? 1 : 2), reading));
  });
}
