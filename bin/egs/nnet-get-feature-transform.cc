#include "base/program.h"
#include "gmm/lda.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates the LDA-like transform of a network's input.\n"
      "Usage: nnet-get-feature-transform [options] <matrix-out> <lda-stats>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    FeatureTransformOptions settings;
    bool binary = true;
    settings.Register(options);
    options.Add("binary", &binary, "Write in binary");
    options.AddFixed("write-cholesky", "");
    options.AddFixed("write-within-covar", "");
    const auto args = options.Parse(2, Options::kUnlimited);

    const LdaStats stats = SumLdaFiles(std::span(args).subspan(1));
    const Matrix transform = EstimateFeatureTransform(stats, settings);
    WriteObject(args[0], transform, binary);
    Log("Estimated a {} x {} transform from {:.0f} frames.", transform.rows(), transform.cols(),
        stats.count());
  });
}
