#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "hmm/transition_model.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Decodes matrices of log-likelihoods, a column per pdf, into lattices.\n"
      "Usage: latgen-faster-mapped [options] <transition-model> <fst-or-rspecifier> <loglikes-rspecifier> "
      "<lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeGeneratorOptions settings;
    settings.Register(options);
    const auto args = options.Parse(4, 6);

    const TransitionModel model = ReadTransitionModel(args[0]);
    LatticeGenerator generator(settings, model, args[1], args[3], args[4], args[5]);
    for (const auto& [key, log_likelihoods] : SequentialReader<Matrix>(args[2])) {
      MatrixScorer scorer(log_likelihoods);
      generator.Decode(key, scorer);
    }
    generator.Finish();
  });
}
