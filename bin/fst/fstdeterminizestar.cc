#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Removes input epsilons and determinises, in one pass.\n"
      "Usage: fstdeterminizestar [options] [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float delta = kCostTolerance;
    int max_states = -1;
    bool use_log = false;
    options.Add("delta", &delta, "Costs that differ by less are equal");
    options.Add("max-states", &max_states, "If positive, stop with an error beyond this many states");
    options.Add("use-log", &use_log,
                "Add the probabilities of alternative paths, instead of keeping the best");
    const auto args = options.Parse(0, 2);
    if (!(delta > 0)) Fail("--delta must be positive");
    FilterFst(args[0], args[1], [&](Fst& fst) {
      fst = Determinize(fst, use_log ? Semiring::kLog : Semiring::kTropical, max_states, delta);
    });
  });
}
