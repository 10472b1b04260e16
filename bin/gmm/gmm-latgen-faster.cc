#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "gmm/gmm_scorer.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Decodes with a GMM model and writes lattices.\n"
      "Usage: gmm-latgen-faster [options] <model> <graph|graphs-rspecifier> <features-rspecifier> "
      "<lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeGeneratorOptions decoding;
    decoding.Register(options);
    const auto args = options.Parse(4, 6);

    const auto model = ReadObject<GmmModel>(args[0]);
    LatticeGenerator generator(decoding, model.transitions, args[1], args[3], args[4], args[5]);
    GmmScorer scorer(model);
    for (const Entry<Matrix>& entry : SequentialReader<Matrix>(args[2])) {
      InContext(entry.key, [&] { scorer.SetFeatures(entry.value); });
      generator.Decode(entry.key, scorer);
    }
    generator.Finish();
  });
}
