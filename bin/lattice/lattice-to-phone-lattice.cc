#include "base/program.h"
#include "decoder/lattice_edits.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Puts phones in place of the words of lattices, or of their transition ids.\n"
      "Usage: lattice-to-phone-lattice [options] <model> <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool for_words = true;
    options.Add("replace-words", &for_words, "If false, replace the transition ids");
    const auto args = options.Parse(3);

    const TransitionModel model = ReadTransitionModel(args[0]);
    FilterLattices<CompactLattice>(args[1], args[2], [&](CompactLattice lattice) {
      return WithPhones(model, std::move(lattice), for_words);
    });
  });
}
