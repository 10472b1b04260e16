#include "base/program.h"
#include "graph/compile.h"
#include "graph/hmm_expansion.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds the self-loops of the HMMs to a graph whose inputs are transition ids.\n"
      "Usage: add-self-loops [options] <model> [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string disambig;
    float scale = 1;
    options.Add("disambig-syms", &disambig, "A file of the inputs that are no transition ids");
    options.Add("self-loop-scale", &scale, "The weight of the choice between looping and leaving");
    options.AddFixed("reorder", "true");
    const auto args = options.Parse(1, 3);

    const TransitionModel model = ReadTransitionModel(args[0]);
    const std::vector<int> labels = ReadLabelList(disambig);
    FilterFst(args[1], args[2], [&](Fst& fst) { AddSelfLoops(fst, model, scale, labels); });
  });
}
