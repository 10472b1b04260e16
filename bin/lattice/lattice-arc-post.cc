#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"
#include "decoder/lattice_frames.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a line for each arc: utterance, first frame, frames, posterior, word and, given a model, "
      "phones.\n"
      "Usage: lattice-arc-post [options] [<model>] <lattice-rspecifier> <output>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    float least = 1e-4F;
    bool with_alignment = false;
    scale.Register(options);
    options.Add("min-post", &least, "Leave out the arcs of a lower posterior");
    options.Add("print-alignment", &with_alignment, "Write the transition ids after the word");
    const auto args = options.Parse(2, 3);

    std::optional<TransitionModel> model;
    if (!args[2].empty()) model = ReadTransitionModel(args[0]);
    Output output(args[model ? 2 : 1]);
    ForEachLattice(args[model ? 1 : 0], [&](const std::string& key, CompactLattice lattice) {
      Scale(lattice, scale);
      ForEachArcPosterior(std::move(lattice), [&](const CompactLattice::Arc& arc, int frame,
                                                  double posterior) {
        if (posterior < least) return;
        output.Write(fmt::format("{}\t{}\t{}\t{:g}\t{}{}{}\n", key, frame, arc.transitions.size(), posterior,
                                 arc.label, with_alignment ? "\t" + Join(arc.transitions, ",") : "",
                                 model ? "\t" + Join(PhonesEndingIn(*model, arc.transitions), " ") : ""));
      });
    });
    output.Commit();
  });
}
