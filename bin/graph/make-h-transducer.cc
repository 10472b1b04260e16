#include "base/program.h"
#include "graph/compile.h"
#include "graph/hmm_expansion.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes H without its self-loops: from transition ids to the labels of fstcomposecontext.\n"
      "Usage: make-h-transducer [options] <ilabels> <tree> <model> [<H.fst>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string disambig_out;
    float scale = 1;
    options.Add("disambig-syms-out", &disambig_out, "List the inputs that are no transition ids here");
    options.Add("transition-scale", &scale, "The weight of the choice among the ways out of an HMM state");
    options.AddFixed("nonterm-phones-offset", "-1");
    const auto args = options.Parse(3, 4);

    const HmmTransducer h =
        MakeHmmTransducer(ReadObject<ContextLabels>(args[0]), ReadObject<ContextDependency>(args[1]),
                          ReadTransitionModel(args[2]), scale);
    WriteLabelList(disambig_out, h.disambig);
    WriteFst(args[3].empty() ? "-" : args[3], h.fst);
  });
}
