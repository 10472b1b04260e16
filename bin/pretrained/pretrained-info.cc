#include "base/program.h"
#include "bundle/import.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Describes a pretrained model, and downloads it if it is named and not yet in the cache.\n"
      "Usage: pretrained-info [options] <name-or-folder>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string language;
    options.Add("language", &language, "A code to look for among the model's languages or adapters");
    const auto args = options.Parse(1);
    fmt::print("{}", DescribePretrained(args[0], language));
  });
}
