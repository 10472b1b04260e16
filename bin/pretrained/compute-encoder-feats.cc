#include "base/program.h"
#include "letters/encoder_features.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Computes features with a layer of a pretrained encoder: Whisper's, wav2vec2 or HuBERT. The model is "
      "a\n"
      "folder, or a name on Hugging Face.\n"
      "Usage: compute-encoder-feats [options] <model> <wav-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    EncoderFeatureOptions settings;
    settings.Register(options);
    const auto args = options.Parse(3);
    ExtractEncoderFeatures(settings, args[0], args[1], args[2]);
  });
}
