#include "base/program.h"
#include "train/chain/chain2.h"
#include "train/chain/training_job.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "nnet3-chain-train for Kaldi's chain2 scripts: trains 'output-default' with default.den.fst.\n"
      "Usage: nnet3-chain-train2 [options] <raw-nnet-in> <den-fst-dir> <egs-rspecifier> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TrainingJobOptions job;
    job.Register(options);
    job.trainer.is_chain2 = true;
    const auto args = options.Parse(4);
    if (!job.workers.empty()) Fail("--workers is for nnet3-chain-train");
    RunTrainingJob(job, {args[0], Chain2Denominator(args[1]), args[2], args[3]}, *OpenDevice(job.device));
  });
}
