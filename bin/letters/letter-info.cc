#include "base/program.h"
#include "letters/letter_model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Describes a letter model: its labels, features and layers.\n"
      "Usage: letter-info <model>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1);
    fmt::print("{}", Describe(ReadLetterModel(args[0])));
  });
}
