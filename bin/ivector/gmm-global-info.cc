#include "base/program.h"
#include "gmm/diag_gmm.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the size of a diagonal GMM.\n"
      "Usage: gmm-global-info <gmm>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto gmm = ReadObject<DiagGmm>(options.Parse(1)[0]);
    fmt::print("number of gaussians {}\nfeature dimension {}\n", gmm.size(), gmm.dim());
  });
}
