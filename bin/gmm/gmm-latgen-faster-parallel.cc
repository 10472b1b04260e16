#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "gmm/gmm_scorer.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "As gmm-latgen-faster, with several utterances at once.\n"
      "Usage: gmm-latgen-faster-parallel [options] <model> <graph|graphs-rspecifier> <features-rspecifier> "
      "<lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeGeneratorOptions decoding;
    int threads = 1;
    decoding.Register(options);
    options.Add("num-threads", &threads, "How many; the result is the same");
    options.AddIgnored("num-threads-total");
    options.AddIgnored("log-sum-exp-prune");
    const auto args = options.Parse(4, 6);

    const auto model = ReadObject<GmmModel>(args[0]);
    LatticeGenerator generator(decoding, model.transitions, args[1], args[3], args[4], args[5]);
    generator.DecodeTable(
        args[2], threads, [](const std::string&) {},
        [&](const std::string&, const Matrix& features, int, BeamSearch& search) {
          GmmScorer scorer(model);
          scorer.SetFeatures(features);
          return LatticeGenerator::AdvanceWith(scorer, search);
        });
    generator.Finish();
  });
}
