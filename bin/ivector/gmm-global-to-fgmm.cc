#include "base/program.h"
#include "ivector/full_gmm.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a diagonal GMM as one with full covariances.\n"
      "Usage: gmm-global-to-fgmm [options] <gmm-in> <full-gmm-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2);

    WriteObject(args[1], FullGmm::From(ReadObject<DiagGmm>(args[0])), binary);
  });
}
