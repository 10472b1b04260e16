#include "base/program.h"
#include "decoder/table_aligner.h"
#include "model/inference.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Aligns features to their training graphs with an nnet3 model.\n"
      "Usage: nnet3-align-compiled [options] <model> <graphs-rspecifier> <features-rspecifier> "
      "<alignments-wspecifier> [<scores-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    InferenceOptions inference;
    TableAlignerOptions settings{.search = {.acoustic_scale = 0.1F}};
    device_options.Register(options);
    inference.Register(options);
    settings.Register(options);
    const auto args = options.Parse(4, 5);

    const auto device = OpenDevice(device_options);
    NnetModel model = ReadAcousticModel(args[0]);
    Inference network(*device, std::move(model.network), model.priors, inference);
    RandomAccessReader<Matrix> features_reader(args[2]);
    TableAligner aligner(settings, *model.transitions, args[3], args[4]);
    for (Entry<Fst>& entry : SequentialReader<Fst>(args[1])) {
      if (const Matrix* features = features_reader.Find(entry.key)) {
        const Matrix scores = InContext(entry.key, [&] { return network.Compute(*features, entry.key); });
        MatrixScorer scorer(scores);
        aligner.Add(entry.key, std::move(entry.value), scorer);
      } else {
        aligner.Miss(entry.key, "features");
      }
    }
    aligner.Finish();
  });
}
