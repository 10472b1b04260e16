#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "model/inference_pool.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "As nnet3-latgen-faster on the CPU, with several utterances at once.\n"
      "Usage: nnet3-latgen-faster-parallel [options] <model-in> <fst-in|fsts-rspecifier> "
      "<features-rspecifier> <lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    InferenceOptions inference;
    LatticeGeneratorOptions decoding;
    int threads = 1;
    inference.Register(options);
    decoding.Register(options);
    options.Add("num-threads", &threads, "How many; the result is the same");
    options.AddIgnored("num-threads-total");
    const auto args = options.Parse(4, 6);

    NnetModel model = ReadAcousticModel(args[0]);
    InferencePool networks(threads, std::move(model.network), model.priors, inference);
    LatticeGenerator generator(decoding, *model.transitions, args[1], args[3], args[4], args[5]);
    generator.DecodeTable(
        args[2], threads, [&](const std::string& key) { networks.Prepare(key); },
        [&](const std::string& key, const Matrix& features, int thread, BeamSearch& search) {
          const Matrix scores = networks.Compute(thread, features, key);
          MatrixScorer scorer(scores);
          return LatticeGenerator::AdvanceWith(scorer, search);
        });
    generator.Finish();
  });
}
