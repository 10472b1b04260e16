#include "base/program.h"
#include "train/chain/combine.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the best running average of networks, given newest first, with fresh batch-norm statistics.\n"
      "Usage: nnet3-chain-combine [options] <denominator-fst-in> <nnet-in>... <egs-rspecifier> "
      "<raw-nnet-out>";
  return RunProgram(argc, argv, usage,
                    [](Options& options) { RunCombination(options, /*is_chain2=*/false); });
}
