#include "base/files.h"
#include "base/memory.h"
#include "base/program.h"
#include "model/model.h"
#include "train/chain/run_plan.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the memory, disk and time that a training will need, from shapes alone. Fails if they are not "
      "to be had.\n"
      "Usage: nnet3-chain-plan [options] <nnet-in> <denominator-fst-in> [<job-memory-out>]\n"
      "The last file gets the peak memory of a job and its pipe, as the launchers' --mem takes it.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    RunPlanOptions planning;
    std::string folder;
    device_options.Register(options);
    planning.Register(options);
    options.Add("folder", &folder, "Check that the examples and models fit on this folder's disk");
    const auto args = options.Parse(2, 3);

    const RunPlan plan =
        PlanRun(*OpenDevice(device_options), ReadNetwork(args[0]), ReadFst(args[1]), planning);
    WriteFile("-", plan.ToString());
    const int64_t disk = plan.examples_bytes + plan.models_bytes;
    if (!folder.empty() && FreeDisk(folder) < disk) {
      Fail("training needs about {} of disk, but {} has {} free", FormatBytes(disk), folder,
           FormatBytes(FreeDisk(folder)));
    }
    if (!args[2].empty()) WriteFile(args[2], fmt::format("{}M\n", (plan.job_bytes >> 20) + 1));
  });
}
