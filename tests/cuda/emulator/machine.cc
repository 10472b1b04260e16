// The calls of the CUDA runtime that tell of the machine, and choose a GPU.
#include <cublas_v2.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "cuda/emulator/internals.h"

namespace jebena::emulator {
namespace {

constexpr int kLowestArchitecture = 75, kMultiprocessors = 40;

thread_local int current_gpu = 0;
int held_lock = -1;

Machine ParseMachine(const char* text) {
  Machine machine{.driver = CUDART_VERSION, .cublas = CUBLAS_VER_MAJOR};
  for (const std::string& word : SplitWords(text == nullptr ? "" : text)) {
    const std::string name = word.substr(0, word.find('=')), value = word.substr(word.find('=') + 1);
    if (name == "memory") {
      machine.memory = ParseBytes(value);
    } else if (name == "lock") {
      machine.lock = value;
    } else if (name == "counts") {
      machine.counts = value;
      machine.skips_work = true;
    } else if (name == "pools" || name == "skips_work") {
      (name == "pools" ? machine.pools : machine.skips_work) = ParseBool(value);
    } else if (name == "order" && (value == "backwards" || value == "shuffled")) {
      machine.order = value == "backwards" ? Order::kBackwards : Order::kShuffled;
    } else {
      int* number = name == "gpus"           ? &machine.gpus
                    : name == "driver"       ? &machine.driver
                    : name == "cublas"       ? &machine.cublas
                    : name == "architecture" ? &machine.architecture
                                             : nullptr;
      if (number == nullptr) Fail("JEBENA_EMULATOR has no setting '{}'", word);
      *number = Parse<int>(value);
    }
  }
  return machine;
}

int64_t MemoryOf(int gpu) { return TheMachine().memory >> (TheMachine().gpus - 1 - gpu); }

}  // namespace

Machine& TheMachine() {
  static Machine machine = ParseMachine(std::getenv("JEBENA_EMULATOR"));
  return machine;
}

Record& TheRecord() {
  static struct Written : Record {
    ~Written() {
      if (file.empty()) return;
      std::ofstream(file) << fmt::format("calls {}\nallocations {}\nwaits {}\ngraphs {}\nbytes {}\n", calls,
                                         allocations, waits, graphs_made, bytes_copied);
    }

    std::string file = TheMachine().counts;
  } record;
  return record;
}

int64_t used_bytes = 0;

}  // namespace jebena::emulator

using namespace jebena::emulator;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = TheMachine().driver;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (TheMachine().driver / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  *count = visible != nullptr && *visible == '\0' ? 0 : TheMachine().gpus;
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  if (gpu < 0 || gpu >= TheMachine().gpus) return cudaErrorInvalidDevice;
  *properties = {};
  std::strcpy(properties->name, "Emulator");
  properties->major = TheMachine().architecture / 10;
  properties->minor = TheMachine().architecture % 10;
  properties->totalGlobalMem = MemoryOf(gpu);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  if (attribute != cudaDevAttrMultiProcessorCount && attribute != cudaDevAttrMemoryPoolsSupported)
    return cudaErrorInvalidValue;
  *value = attribute == cudaDevAttrMultiProcessorCount ? kMultiprocessors : TheMachine().pools;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= TheMachine().gpus) return cudaErrorInvalidDevice;
  if (!TheMachine().lock.empty()) {
    if (held_lock < 0) held_lock = open(TheMachine().lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (flock(held_lock, LOCK_EX | LOCK_NB) != 0) return cudaErrorDevicesUnavailable;
  }
  current_gpu = gpu;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current_gpu;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  if (held_lock >= 0) close(std::exchange(held_lock, -1));
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *total = MemoryOf(current_gpu);
  *free = *total - used_bytes;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {};
  attributes->ptxVersion = TheMachine().architecture;
  return TheMachine().architecture < kLowestArchitecture ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidConfiguration   ? "invalid configuration argument"
         : status == cudaErrorInvalidPitchValue    ? "invalid pitch argument"
         : status == cudaErrorLaunchOutOfResources ? "too many resources requested for launch"
                                                   : "an error of the emulator";
}
