#include "base/program.h"
#include "base/text.h"
#include "train/chain/chain_folder.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "For steps/nnet3/chain/train.sh: removes the models that a training no longer needs to go on.\n"
      "Usage: nnet3-chain-prune-models [options] <model-dir> <number-of-newest-model> [<number-to-keep>...]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int interval = 0;
    options.Add("preserve-model-interval", &interval,
                "Keep the models at multiples of this; 0 keeps all but the jobs' own");
    const auto args = options.Parse(2, Options::kUnlimited);

    std::vector<int> kept;
    for (size_t i = 2; i < args.size(); ++i) kept.push_back(Parse<int>(args[i]));
    PruneChainModels(args[0], Parse<int>(args[1]), interval, kept);
  });
}
