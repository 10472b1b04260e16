#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Removes the epsilons that can go without adding arcs or states.\n"
      "Usage: fstrmepslocal [options] [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    for (const char* name : {"use-log", "stochastic-in-log"}) {
      options.AddIgnored(name, "Has no effect: the result is right in both semirings");
    }
    const auto args = options.Parse(0, 2);
    FilterFst(args[0], args[1], [](Fst& fst) { RemoveEpsilonsLocally(fst); });
  });
}
