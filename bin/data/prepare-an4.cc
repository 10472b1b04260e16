#include "base/program.h"
#include "data/an4.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a data directory for a part of the AN4 corpus.\n"
      "Usage: prepare-an4 <corpus> (train|test) <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);
    const DataDir data = ReadAn4(args[0], args[1]);
    data.Write(args[2]);
    fmt::print("{} has {} utterances of {} speakers\n", args[2], data.size(),
               data.Ids(KeyKind::kSpeaker).size());
  });
}
