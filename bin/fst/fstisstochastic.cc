#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the two extremes of the total cost of a state. The status is 1 unless both are near 0.\n"
      "Usage: fstisstochastic [options] [<in.fst>]";
  static bool stochastic = true;
  const int status = RunProgram(argc, argv, usage, [](Options& options) {
    float delta = 0.01F;
    bool in_log = true;
    options.Add("delta", &delta, "How far from 0 they may be");
    options.Add("test-in-log", &in_log, "Add a state's probabilities, instead of taking the largest");
    const auto args = options.Parse(0, 1);

    const CostRange range = StateCostRange(ReadFst(args[0].empty() ? "-" : args[0]),
                                           in_log ? Semiring::kLog : Semiring::kTropical);
    // The order is Kaldi's.
    fmt::print("{:g} {:g}\n", in_log ? range.highest : range.lowest, in_log ? range.lowest : range.highest);
    stochastic = range.highest <= delta && range.lowest >= -delta;
  });
  return stochastic ? status : 1;
}
