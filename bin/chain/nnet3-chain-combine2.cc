#include "base/program.h"
#include "train/chain/combine.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "nnet3-chain-combine for Kaldi's chain2 scripts: scores 'output-default' with default.den.fst.\n"
      "Usage: nnet3-chain-combine2 [options] <den-fst-dir> <nnet-in>... <egs-rspecifier> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) { RunCombination(options, /*is_chain2=*/true); });
}
