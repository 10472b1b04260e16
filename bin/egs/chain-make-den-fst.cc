#include "base/program.h"
#include "chain/den_graph.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes the denominator graph, and the form of it that gives examples their costs.\n"
      "Usage: chain-make-den-fst <tree> <transition-model> <phone-lm-fst> <den-fst-out> "
      "<normalization-fst-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(5);
    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    const Fst phone_lm = ReadFst(args[2]);

    const Fst den = InContext(args[2], [&] { return MakeDenominatorFst(phone_lm, tree, model); });
    const Fst normalization = MakeNormalizationFst(den);
    WriteFst(args[3], den);
    WriteFst(args[4], normalization);
    size_t arcs = 0;
    for (const Fst::State& state : den.states) arcs += state.arcs.size();
    Log("The denominator has {} states and {} arcs.", den.num_states(), arcs);
  });
}
