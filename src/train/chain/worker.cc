#include "train/chain/worker.h"

#include "base/hand_over.h"
#include "base/log.h"
#include "train/chain/training_job.h"

namespace jebena {

void ServeTrainingJobs(const std::string& folder, double seconds) {
  SetProgramName("nnet3-chain-train");
  std::unique_ptr<Device> device;
  DeviceOptions opened_with;
  ServeJobs(folder, seconds, [&](std::vector<std::string> words) {
    words.insert(words.begin(), "--print-args=false");
    Options options("", std::move(words));
    TrainingJobOptions job;
    job.Register(options);
    const auto args = options.Parse(4);
    if (device && job.device == opened_with) {
      Log("Running on {}, as the job before did", device->Description());
    } else {
      device.reset();
      device = OpenDevice(opened_with = job.device);
      device->KeepMemory();
    }
    RunTrainingJob(job, {args[0], args[1], args[2], args[3]}, *device);
    // A profile is logged when its device ends.
    if (job.device.profile) device.reset();
  });
}

}  // namespace jebena
