#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Moves costs so that the probabilities of every state have the same sum.\n"
      "Usage: fstpushspecial [options] [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float delta = kCostTolerance;
    options.Add("delta", &delta, "How far the logarithms of the sums may differ");
    const auto args = options.Parse(0, 2);
    if (!(delta > 0)) Fail("--delta must be positive");
    FilterFst(args[0], args[1], [&](Fst& fst) {
      Connect(fst);
      PushSpecial(fst, delta);
    });
  });
}
