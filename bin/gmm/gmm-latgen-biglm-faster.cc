#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "gmm/gmm_scorer.h"
#include "lm/fst_scorer.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "As gmm-latgen-faster, with the costs of a new grammar in place of those of the graph's own.\n"
      "Usage: gmm-latgen-biglm-faster [options] <model> <graph|graphs-rspecifier> <old-G.fst> <new-G.fst> "
      "<features-rspecifier> <lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeGeneratorOptions decoding;
    decoding.Register(options);
    const auto args = options.Parse(6, 8);

    const auto model = ReadObject<GmmModel>(args[0]);
    const WordAcceptor own(ReadFst(args[2])), other(ReadFst(args[3]));
    LatticeGenerator generator(decoding, model.transitions, args[1], args[5], args[6], args[7]);
    generator.Rescore(own, other);
    GmmScorer scorer(model);
    for (const Entry<Matrix>& entry : SequentialReader<Matrix>(args[4])) {
      InContext(entry.key, [&] { scorer.SetFeatures(entry.value); });
      generator.Decode(entry.key, scorer);
    }
    generator.Finish();
  });
}
