#include "base/program.h"
#include "graph/compile.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds loops to the states that are final or have an output, so that disambiguation symbols can pass.\n"
      "Usage: fstaddselfloops <input-labels> <output-labels> [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 4);
    const std::vector<int> inputs = ReadLabelList(args[0]), outputs = ReadLabelList(args[1]);
    FilterFst(args[2], args[3], [&](Fst& fst) { AddLoopsBeforeOutputs(fst, inputs, outputs); });
  });
}
