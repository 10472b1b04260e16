#include "base/program.h"
#include "gmm/gmm_model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a GMM model, to change between text and binary.\n"
      "Usage: gmm-copy [options] <model-in> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    options.AddFixed("copy-am", "true");
    options.AddFixed("copy-tm", "true");
    const auto args = options.Parse(2);
    WriteObject(args[1], ReadObject<GmmModel>(args[0]), binary);
  });
}
