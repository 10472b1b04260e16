#include "base/program.h"
#include "decoder/lattice_generator.h"
#include "model/looped_stream.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "As nnet3-latgen-faster, but the network goes on from chunk to chunk, as in a live decoder.\n"
      "Usage: nnet3-latgen-faster-looped [options] <model-in> <fst-in|fsts-rspecifier> <features-rspecifier> "
      "<lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    InferenceOptions inference{.frames_per_chunk = 24};
    LatticeGeneratorOptions decoding;
    device_options.Register(options);
    inference.Register(options);
    decoding.Register(options);
    const auto args = options.Parse(4, 6);

    const auto device = OpenDevice(device_options);
    NnetModel model = ReadAcousticModel(args[0]);
    Inference network(*device, std::move(model.network), model.priors, inference);
    LatticeGenerator generator(decoding, *model.transitions, args[1], args[3], args[4], args[5]);
    for (const Entry<Matrix>& entry : SequentialReader<Matrix>(args[2])) {
      const Matrix scores = InContext(
          entry.key, [&] { return LoopedStream(network).Whole(entry.value, network.IvectorsOf(entry.key)); });
      MatrixScorer scorer(scores);
      generator.Decode(entry.key, scorer);
    }
    generator.Finish();
  });
}
