#include "base/program.h"
#include "gmm/fmllr.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates an affine feature transform for each speaker, from posteriors of Gaussians.\n"
      "Usage: gmm-est-fmllr-gpost [options] <model> <features-rspecifier> <gpost-rspecifier> "
      "<transforms-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    FmllrOptions fmllr;
    fmllr.Register(options);
    const auto args = options.Parse(4);

    EstimateFmllrTable<GaussianPosterior>(ReadObject<GmmModel>(args[0]), fmllr, args[1], args[2], args[3]);
  });
}
