#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Merges the states that have the same future, without moving labels or costs.\n"
      "Usage: fstminimizeencoded [options] [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float delta = kCostTolerance;
    options.Add("delta", &delta, "Costs are rounded to multiples of this");
    const auto args = options.Parse(0, 2);
    if (!(delta > 0)) Fail("--delta must be positive");
    FilterFst(args[0], args[1], [&](Fst& fst) { MinimizeEncoded(fst, delta); });
  });
}
