#include "base/program.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds the costs of a model's transitions to the graph costs.\n"
      "Usage: lattice-add-trans-probs [options] <model> <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float transition_scale = 1, self_loop_scale = 1;
    options.Add("transition-scale", &transition_scale,
                "The weight of the choice among the ways out of a state");
    options.Add("self-loop-scale", &self_loop_scale, "The weight of the choice between staying and leaving");
    const auto args = options.Parse(3);

    const TransitionModel model = ReadTransitionModel(args[0]);
    FilterLattices<CompactLattice>(args[1], args[2], [&](CompactLattice lattice) {
      AddTransitionCosts(model, transition_scale, self_loop_scale, lattice);
      return lattice;
    });
  });
}
