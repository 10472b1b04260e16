#include "base/program.h"
#include "data/librispeech.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a data directory for a subset of LibriSpeech, with a speaker for each chapter.\n"
      "Usage: prepare-librispeech <subset-dir> <data-dir>\n"
      " e.g.: prepare-librispeech LibriSpeech/dev-clean data/dev_clean";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    const DataDir data = ReadLibriSpeech(args[0]);
    data.Write(args[1]);
    fmt::print("{} has {} utterances of {} chapters\n", args[1], data.size(),
               data.Ids(KeyKind::kSpeaker).size());
  });
}
