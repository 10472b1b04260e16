#include "compute/device.h"

#include "base/log.h"
#include "compute/cpu/cpu_device.h"

namespace jebena {

MatrixView DeviceMatrix::Reshape(Device& device, int rows, int cols) {
  if (static_cast<size_t>(rows) * cols > capacity_) {
    memory_.reset();
    *this = DeviceMatrix(device, rows, cols);
  }
  view_ = {memory_.get(), rows, cols};
  return view_;
}

SequenceOps& Device::sequence_ops() { Fail("{} cannot run networks over whole sequences", Description()); }

void DeviceOptions::Register(Options& options) {
  options.Add("use-gpu", &use_gpu, "yes, no, optional or wait");
  options.Add("num-threads", &num_threads, "CPU threads; 0 takes the cores that are free to the job");
}

std::unique_ptr<Device> OpenDevice(const DeviceOptions& options) {
  const std::string& wish = options.use_gpu;
  if (wish == "yes" || wish == "true" || wish == "wait") {
    Fail("--use-gpu={}: this build has no GPU back end; give --use-gpu=no or optional to use the CPU", wish);
  }
  if (wish != "no" && wish != "false" && wish != "optional") {
    Fail("--use-gpu must be yes, no, optional or wait, not '{}'", wish);
  }
  auto device = std::make_unique<CpuDevice>(options.num_threads);
  Log("{}unning on the {}", wish == "optional" ? "No GPU can be used; r" : "R", device->Description());
  return device;
}

}  // namespace jebena
