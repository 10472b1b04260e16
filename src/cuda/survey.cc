// The module's entry point, and the checks that come before any work.
#include <set>

#include "base/memory.h"
#include "cuda/cuda_device.h"
#include "cuda/kernels/elements.h"

namespace jebena::gpu {
namespace {

// What operations borrow, and as much again for cuBLAS and the smallest of networks.
constexpr int64_t kLeastFreeBytes = 2 * CudaDevice::kOverheadBytes;

// The GPUs on which this process may have work.
std::set<int> opened;

std::string CudaVersionText(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

GpuFault OldDriver(const GpuSurvey& survey) {
  return {
      GpuFault::kOldDriver,
      fmt::format("the NVIDIA driver runs CUDA up to {0}, but this build has CUDA {1}; update the driver, or "
                  "build again with the toolkit of CUDA {0}",
                  survey.driver_version, survey.runtime_version)};
}

GpuFault BrokenDriver(const GpuSurvey& survey, cudaError_t status) {
  return {
      GpuFault::kBrokenDriver,
      fmt::format("the NVIDIA driver for CUDA {} does not start CUDA {}: {}; see whether nvidia-smi works, "
                  "and reboot if the driver was updated",
                  survey.driver_version, survey.runtime_version, cudaGetErrorString(status))};
}

GpuFault CheckDriver(GpuSurvey& survey, int& count) {
  int driver = 0;
  survey.runtime_version = CudaVersionText(CUDART_VERSION);
  const cudaError_t found = cudaDriverGetVersion(&driver);
  if (found == cudaErrorStubLibrary || (found == cudaSuccess && driver == 0)) {
    return {GpuFault::kNoDriver,
            fmt::format("there is no NVIDIA driver (libcuda.so.1); install one for CUDA {} or "
                        "later, and start any container with --gpus",
                        survey.runtime_version)};
  }
  survey.driver_version = CudaVersionText(driver);
  // Within a major version, a driver runs the binaries of later toolkits too.
  if (found == cudaSuccess && driver / 1000 < CUDART_VERSION / 1000) return OldDriver(survey);
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return {GpuFault::kNoDevice,
            fmt::format("the NVIDIA driver for CUDA {} finds no GPU; {}", survey.driver_version,
                        visible == nullptr
                            ? "see what nvidia-smi lists"
                            : fmt::format("CUDA_VISIBLE_DEVICES is '{}', so check that, or ask the "
                                          "launcher for --gpu 1",
                                          visible))};
  }
  if (status == cudaErrorInsufficientDriver) return OldDriver(survey);
  return status == cudaSuccess ? GpuFault() : BrokenDriver(survey, status);
}

// This makes a context on the GPU, which takes some of its memory.
GpuFault CheckGpu(const GpuSurvey& survey, GpuSurvey::Gpu& gpu) {
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceProperties(&properties, gpu.index);
  gpu = {gpu.index, properties.name, properties.major, properties.minor,
         static_cast<int64_t>(properties.totalGlobalMem)};
  size_t free = 0, total = 0;
  cudaFuncAttributes attributes;
  if (status == cudaSuccess) status = cudaSetDevice(gpu.index);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, EntryOf<EachElement<FillWith>>());
  if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
  switch (status) {
    case cudaSuccess:
    case cudaErrorMemoryAllocation:
      gpu.free_bytes = static_cast<int64_t>(free);
      if (gpu.free_bytes >= kLeastFreeBytes) return {};
      return {GpuFault::kMemory,
              fmt::format("{} has less than the {} that any work needs; end the programs that "
                          "nvidia-smi lists, or give --use-gpu=wait",
                          gpu.ToString(), FormatBytes(kLeastFreeBytes))};
    case cudaErrorDevicesUnavailable:
      return {GpuFault::kBusy,
              fmt::format("{} is held by another process; give --use-gpu=wait, or run all jobs "
                          "through run.pl --gpu 1",
                          gpu.ToString())};
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return {GpuFault::kArchitecture,
              fmt::format(
                  "{} cannot run this build's code, which is CUDA {}'s for the architectures {}; use a newer "
                  "GPU, or build again with -DJEBENA_CUDA_ARCHITECTURES={}{} and a toolkit that has it",
                  gpu.ToString(), survey.runtime_version, JEBENA_CUDA_ARCHITECTURES, gpu.major, gpu.minor)};
    case cudaErrorUnsupportedPtxVersion:
      return OldDriver(survey);
    default:
      return BrokenDriver(survey, status);
  }
}

// The usable GPU with the most free memory; failing that, a fault that may pass is the one to tell.
void Choose(GpuSurvey& survey) {
  const auto merit = [](const GpuSurvey::Gpu& gpu) {
    return std::tuple(!gpu.fault, gpu.fault.may_pass(), gpu.free_bytes);
  };
  const GpuSurvey::Gpu& best = *std::ranges::max_element(survey.gpus, {}, merit);
  survey.fault = best.fault;
  // A wrong cuBLAS is told at once, and not after a wait.
  if (!best.fault || best.fault.may_pass()) {
    if (const GpuFault fault = LoadCublas(survey.cublas_version)) survey.fault = fault;
  }
  if (!survey.fault) survey.chosen = best.index;
}

GpuSurvey Survey() {
  GpuSurvey survey;
  int count = 0;
  survey.fault = CheckDriver(survey, count);
  if (survey.fault) return survey;
  for (int index = 0; index < count; ++index) {
    GpuSurvey::Gpu& gpu = survey.gpus.emplace_back(GpuSurvey::Gpu{index});
    gpu.fault = CheckGpu(survey, gpu);
  }
  Choose(survey);
  for (const GpuSurvey::Gpu& gpu : survey.gpus) {
    const bool unwanted = gpu.index != survey.chosen && !opened.contains(gpu.index);
    if (unwanted && gpu.fault.kind != GpuFault::kBusy && cudaSetDevice(gpu.index) == cudaSuccess)
      cudaDeviceReset();
  }
  if (!survey.fault) cudaSetDevice(survey.chosen);
  return survey;
}

std::unique_ptr<Device> Open(const GpuSurvey& survey, GpuMath math, int host_threads) {
  Check(cudaSetDevice(survey.chosen), "starting");
  opened.insert(survey.chosen);
  return std::make_unique<CudaDevice>(survey, math, host_threads);
}

}  // namespace
}  // namespace jebena::gpu

const jebena::GpuModule* JebenaGpuModule() {
  static constexpr jebena::GpuModule kModule = {jebena::GpuModule::kVersion, jebena::gpu::Survey,
                                                jebena::gpu::Open};
  return &kModule;
}
