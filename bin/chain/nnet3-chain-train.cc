#include "base/hand_over.h"
#include "base/program.h"
#include "train/chain/training_job.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains a network with LF-MMI on minibatches from nnet3-chain-merge-egs.\n"
      "Usage: nnet3-chain-train [options] <raw-nnet-in> <denominator-fst-in> <egs-rspecifier> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TrainingJobOptions job;
    job.Register(options);
    const auto args = options.Parse(4);
    if (HandOver(job.workers, options.words())) return;
    RunTrainingJob(job, {args[0], args[1], args[2], args[3]}, *OpenDevice(job.device));
  });
}
