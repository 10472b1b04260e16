#include "base/program.h"
#include "decoder/table_aligner.h"
#include "gmm/gmm_scorer.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Aligns features to their training graphs with a GMM model.\n"
      "Usage: gmm-align-compiled [options] <model> <graphs-rspecifier> <features-rspecifier> "
      "<alignments-wspecifier> [<scores-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TableAlignerOptions settings;
    settings.Register(options);
    const auto args = options.Parse(4, 5);

    const auto model = ReadObject<GmmModel>(args[0]);
    RandomAccessReader<Matrix> features_reader(args[2]);
    TableAligner aligner(settings, model.transitions, args[3], args[4]);
    GmmScorer scorer(model);
    for (Entry<Fst>& entry : SequentialReader<Fst>(args[1])) {
      if (const Matrix* features = features_reader.Find(entry.key)) {
        InContext(entry.key, [&] { scorer.SetFeatures(*features); });
        aligner.Add(entry.key, std::move(entry.value), scorer);
      } else {
        aligner.Miss(entry.key, "features");
      }
    }
    aligner.Finish();
  });
}
