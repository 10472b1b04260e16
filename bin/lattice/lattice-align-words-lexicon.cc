#include "base/program.h"
#include "decoder/align_by_lexicon.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives each arc the frames of one word or pause, by the lexicon; for phones that do not mark the ends "
      "of words.\n"
      "Usage: lattice-align-words-lexicon [options] <align_lexicon.int> <model> <lattice-rspecifier> "
      "<lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    WordAlignerOptions settings;
    bool keeps_partial = true, keeps_empty = false;
    settings.Register(options);
    options.Add("output-error-lats", &keeps_partial, "Write also a lattice that ends inside a word");
    options.Add("output-if-empty", &keeps_empty, "Write a lattice as it is if it cannot be aligned");
    options.AddIgnored("test");
    options.AddIgnored("allow-duplicate-paths");
    const auto args = options.Parse(4);

    const TransitionModel model = ReadTransitionModel(args[1]);
    const LexiconAligner aligner(model, args[0], settings);
    FilterLattices<CompactLattice>(
        args[2], args[3], [&](const std::string& key, const CompactLattice& lattice) {
          const WordAlignedLattice aligned = aligner.Align(lattice);
          if (!aligned.complete)
            Warn("The lattice of {} ends inside a word, or does not fit the lexicon", key);
          if (!aligned.complete && !keeps_partial) return keeps_empty ? lattice : CompactLattice();
          return aligned.lattice.start == kNoState && keeps_empty ? lattice : aligned.lattice;
        });
  });
}
