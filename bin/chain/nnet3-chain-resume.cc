#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "train/chain/chain_folder.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "For steps/nnet3/chain/train.sh: prints the stage to start from, and then any news for the user.\n"
      "Usage: nnet3-chain-resume [options] <model-dir> <settings-in>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string stage;
    options.Add("stage", &stage, "That which the user gave, if any");
    const auto args = options.Parse(2);

    const ChainStart start = ResumeChainTraining(
        args[0], ReadFile(args[1]), stage.empty() ? std::nullopt : std::optional(Parse<int>(stage)));
    WriteFile("-", fmt::format("{}\n{}\n", start.stage, start.news));
  });
}
