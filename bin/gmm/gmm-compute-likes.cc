#include "base/program.h"
#include "gmm/frame_block.h"
#include "gmm/gmm_model.h"
#include "hmm/aligned_frames.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Computes the log-likelihood of every pdf at every frame.\n"
      "Usage: gmm-compute-likes [options] <model> <features-rspecifier> <likelihoods-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);

    const auto model = ReadObject<GmmModel>(args[0]);
    const auto count = MapTable<Matrix>(args[1], args[2], [&](auto&, const Matrix& features) {
      CheckFeatures(features, model.dim());
      return AllLogLikelihoods(model.pdfs, features);
    });
    Log("Done {} utterances.", count);
  });
}
