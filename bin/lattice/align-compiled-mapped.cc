#include "base/program.h"
#include "decoder/table_aligner.h"
#include "hmm/transition_model.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Aligns matrices of log-likelihoods, a column per pdf, to their training graphs.\n"
      "Usage: align-compiled-mapped [options] <transition-model> <graphs-rspecifier> <loglikes-rspecifier> "
      "<alignments-wspecifier> [<scores-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TableAlignerOptions settings;
    settings.Register(options);
    options.AddIgnored("binary");
    const auto args = options.Parse(4, 5);

    const TransitionModel model = ReadTransitionModel(args[0]);
    RandomAccessReader<Fst> graphs(args[1]);
    TableAligner aligner(settings, model, args[3], args[4]);
    for (const auto& [key, scores] : SequentialReader<Matrix>(args[2])) {
      MatrixScorer scorer(scores);
      const Fst* graph = graphs.Find(key);
      graph != nullptr ? aligner.Add(key, *graph, scorer) : aligner.Miss(key, "graph");
    }
    aligner.Finish();
  });
}
