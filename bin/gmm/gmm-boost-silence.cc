#include "base/program.h"
#include "base/text.h"
#include "gmm/gmm_model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Multiplies the likelihoods of some phones, to make alignments use them more.\n"
      "Usage: gmm-boost-silence [options] <phones, as in 1:2:3> <model-in> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    double boost = 1.5;
    options.Add("boost", &boost, "The factor");
    const auto args = options.Parse(3);

    auto model = ReadObject<GmmModel>(args[1]);
    const int count = model.Boost(ParseIntList(args[0]), boost);
    WriteObject(args[2], model, binary);
    Log("Boosted weights for {} pdfs, by factor of {}", count, boost);
  });
}
