#include "base/program.h"
#include "feat/transforms.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Multiplies each frame by a matrix; an extra column of the matrix is added as an offset.\n"
      "Usage: transform-feats [options] (<transform-rspecifier>|<transform-file>) <feats-rspecifier> "
      "<feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string utt2spk;
    options.Add("utt2spk", &utt2spk, "A table of each utterance's speaker, for transforms per speaker");
    const auto args = options.Parse(3);

    TableOrFile<Matrix> transforms(args[0], utt2spk);
    Matrix current;
    double log_volume = 0, total = 0, frames = 0;
    const int64_t count =
        MapTable<Matrix>(args[1], args[2], [&](const std::string& key, const Matrix& features) {
          const Matrix& transform = transforms.At(key);
          Matrix result = TransformFrames(features, transform);
          if (transform != current) {
            current = transform;
            log_volume = LogVolumeChange(transform, features.cols());
          }
          total += log_volume * features.rows();
          frames += features.rows();
          return result;
        });
    Log("Overall average logdet is {:.6g} over {} frames.", total / frames, frames);
    Log("Transformed {} utterances.", count);
  });
}
