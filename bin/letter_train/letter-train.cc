#include "base/program.h"
#include "train/epochs/epoch_training.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains a letter model on whole utterances, with CTC or ASG, and writes <folder>/final.mdl.\n"
      "Usage: letter-train [options] <initial-model> <train-data>[,...] <dev-data>[,...]|\"\" <folder>\n"
      "The same command goes on from the folder's last checkpoint.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    EpochOptions training;
    EpochTask task;
    training.Register(options);
    task.Register(options);
    const auto args = options.Parse(4);
    TrainByEpochs(training, task, {args[0], args[1], args[2], args[3]});
  });
}
