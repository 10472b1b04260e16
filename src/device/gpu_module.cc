#include "device/gpu_module.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/module.h"

namespace jebena {
namespace {

// The one that JEBENA_GPU_MODULE names, or else the one beside this library. Empty if there is none.
std::string GpuModuleFile() {
  if (const char* named = std::getenv("JEBENA_GPU_MODULE")) return named;
  const std::string file = FileOfModule("cuda");
  return access(file.c_str(), F_OK) == 0 ? file : "";
}

// It stays loaded: the CUDA runtime does not survive being unloaded.
const GpuModule* LoadGpuModule(GpuFault& fault) {
  const std::string file = GpuModuleFile();
  if (file.empty()) {
    fault = {
        GpuFault::kNoModule,
        "this build has no CUDA module; for one, put the CUDA toolkit's nvcc on the PATH and build again"};
    return nullptr;
  }
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "JebenaGpuModule");
  if (entry == nullptr) {
    fault = {GpuFault::kBrokenModule,
             fmt::format("the CUDA module does not load ({}); build it again", dlerror())};
    return nullptr;
  }
  const GpuModule* module = reinterpret_cast<decltype(&JebenaGpuModule)>(entry)();
  if (module->version == GpuModule::kVersion) return module;
  fault = {GpuFault::kBrokenModule,
           fmt::format("{} is of version {}, but the programs need {}; build it again", file, module->version,
                       GpuModule::kVersion)};
  return nullptr;
}

}  // namespace

std::string GpuSurvey::Gpu::ToString() const {
  const std::string total = FormatBytes(total_bytes);
  return fmt::format("GPU {} ({}, compute capability {}.{}, {})", index, name, major, minor,
                     free_bytes < 0 ? total : fmt::format("{} of {} free", FormatBytes(free_bytes), total));
}

bool HasGpuModule() {
  GpuFault fault;
  return LoadGpuModule(fault) != nullptr;
}

GpuSurvey SurveyGpus() {
  GpuSurvey survey;
  const GpuModule* module = LoadGpuModule(survey.fault);
  return module == nullptr ? survey : module->survey();
}

std::unique_ptr<Device> OpenGpu(const GpuSurvey& survey, GpuMath math, int host_threads) {
  GpuFault fault;
  const GpuModule* module = LoadGpuModule(fault);
  JEBENA_CHECK(module != nullptr && !survey.fault);
  return module->open(survey, math, host_threads);
}

}  // namespace jebena
