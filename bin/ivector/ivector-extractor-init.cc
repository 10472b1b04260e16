#include "base/program.h"
#include "ivector/extractor.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes an i-vector extractor to start training from.\n"
      "Usage: ivector-extractor-init --use-weights=false [options] <full-gmm> <extractor-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    bool use_weights = true;
    int dim = 400, seed = 0;
    options.Add("ivector-dim", &dim, "The dimension of i-vectors");
    options.Add("use-weights", &use_weights, "Must be set to false");
    options.Add("srand", &seed, "The seed of the first projections");
    options.AddIgnored("num-iters", "Has no effect with --use-weights=false");
    const auto args = options.Parse(2);
    if (use_weights) Fail("weights that depend on the i-vector are not supported; give --use-weights=false");

    WriteObject(args[1], IvectorExtractor::From(ReadObject<FullGmm>(args[0]), dim, seed), binary);
  });
}
