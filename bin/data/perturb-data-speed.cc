#include "base/program.h"
#include "base/text.h"
#include "data/editing.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a data directory with a copy of the audio at each speed. Features must be computed again.\n"
      "Usage: perturb-data-speed <speed>[,<speed>...] <data-dir> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);
    if (args[0].empty()) Fail("no speed is given");
    RefuseSameFolder(args[1], args[2]);

    const DataDir data = DataDir::Read(args[1]);
    std::vector<DataDir> copies;
    for (const std::string& speed : Split(args[0], ","))
      copies.push_back(PerturbSpeed(data, Parse<double>(speed)));
    const DataDir whole = Combine(std::move(copies));
    whole.Write(args[2]);
    fmt::print("{} has {} utterances, at speeds {}\n", args[2], whole.size(), args[0]);
  });
}
