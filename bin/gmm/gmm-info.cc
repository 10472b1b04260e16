#include "base/files.h"
#include "base/program.h"
#include "gmm/gmm_model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the sizes of a GMM model.\n"
      "Usage: gmm-info [options] <model>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto model = ReadObject<GmmModel>(options.Parse(1)[0]);
    WriteFile("-", fmt::format("{}feature dimension {}\nnumber of gaussians {}\n", model.transitions.Info(),
                               model.dim(), model.NumGaussians()));
  });
}
