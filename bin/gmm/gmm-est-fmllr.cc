#include "base/program.h"
#include "gmm/fmllr.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates an affine feature transform for each speaker, from posteriors of transition ids.\n"
      "Usage: gmm-est-fmllr [options] <model> <features-rspecifier> <post-rspecifier> "
      "<transforms-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    FmllrOptions fmllr;
    fmllr.Register(options);
    const auto args = options.Parse(4);

    EstimateFmllrTable<Posterior>(ReadObject<GmmModel>(args[0]), fmllr, args[1], args[2], args[3]);
  });
}
