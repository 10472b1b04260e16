#include "base/program.h"
#include "graph/pron_counts.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Counts the pronunciations and silences in the output of nbest-to-prons, for add-pron-probs.\n"
      "Usage: count-prons [options] <words.txt> <phones.txt> <prons> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(4);

    Log("Done {} utterances.",
        WritePronCounts(args[2], SymbolTable::FromFile(args[0]), SymbolTable::FromFile(args[1]), args[3]));
  });
}
