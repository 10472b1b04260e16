#include "base/program.h"
#include "train/chain/worker.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Runs the jobs of 'nnet3-chain-train --workers=FOLDER' one after the other, and keeps its device, with "
      "its\n"
      "memory and graphs, from each to the next. It ends when the folder is removed. Nobody else may have "
      "access to that.\n"
      "Usage: nnet3-chain-worker [options] <folder>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double seconds = 300;
    options.Add("seconds", &seconds, "Take no job after so long, so that others get a turn on the GPU");
    const auto args = options.Parse(1);
    ServeTrainingJobs(args[0], seconds);
  });
}
