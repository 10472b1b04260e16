#include "base/program.h"
#include "ivector/ubm_training.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains one diagonal GMM on a sample of frames that it holds in memory.\n"
      "Usage: gmm-global-init-from-feats [options] <feats-rspecifier> <gmm-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    UbmInitOptions training;
    training.Register(options);
    const auto args = options.Parse(2);

    WriteObject(args[1], InitialUbm(args[0], training), binary);
  });
}
