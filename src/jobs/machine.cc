#include "jobs/machine.h"

#include <algorithm>

#include "base/cores.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "jobs/gpu_list.h"
#include "jobs/settings.h"

namespace jebena {
namespace {

// As CUDA reads such a list: a negative number ends it.
std::vector<std::string> ParseDevices(const std::string& list) {
  std::vector<std::string> devices;
  for (const std::string& field : Split(list, ", ")) {
    if (field.starts_with('-') || field == "none" || field == "NoDevFiles") break;
    if (!field.empty() && std::ranges::count(devices, field) == 0) devices.push_back(field);
  }
  return devices;
}

void DetectGpus(Machine& machine) {
  if (const auto chosen = EnvironmentVariable("JEBENA_GPUS")) {
    machine.gpus = ParseDevices(*chosen);
    return;
  }
  machine.gpus = ListGpus();
  const std::vector<std::string> visible =
      ParseDevices(EnvironmentVariable("CUDA_VISIBLE_DEVICES").value_or(""));
  for (size_t i = 0; i < machine.gpus.size(); ++i)
    machine.gpu_names[machine.gpus[i]] = i < visible.size() ? visible[i] : std::to_string(i);
}

}  // namespace

int64_t MemoryOnOffer() {
  const std::string amount = EnvironmentVariable("JEBENA_MEMORY").value_or("");
  return amount.empty() ? FreeMemory() : InContext("JEBENA_MEMORY", [&] { return ParseBytes(amount); });
}

Machine Machine::Detect(bool with_gpus) {
  Machine machine;
  machine.parent = EnvironmentVariable("JEBENA_LEASE").value_or("");
  machine.gpu_parent = EnvironmentVariable("JEBENA_GPU_LEASE").value_or("");
  const AllowedCores allowed;
  machine.own_cores = FreeCores();
  machine.cores = machine.parent.empty() ? std::max(allowed.count, machine.own_cores) : machine.own_cores;
  machine.first_core = allowed.first;
  machine.memory = MemoryOnOffer();
  if (with_gpus) DetectGpus(machine);
  return machine;
}

Claim ClaimFor(const JobRequest& request, const Machine& machine) {
  Claim claim;
  claim.parent = machine.parent;
  claim.gpu_parent = machine.gpu_parent;
  claim.gpus = machine.gpus.empty() ? 0 : request.gpus;
  if (claim.gpus > std::ssize(machine.gpus)) {
    Fail("--gpu {} asks for more GPUs than the {} here ({})", claim.gpus, machine.gpus.size(),
         Join(machine.gpus, ","));
  }
  claim.devices = machine.gpus;
  claim.memory = request.memory_bytes;
  claim.memory_capacity = machine.memory;
  claim.cores = std::clamp(request.threads, claim.gpus > 0 ? 0 : 1, machine.cores);
  claim.core_capacity = machine.cores;
  claim.first_core = machine.first_core;
  return claim;
}

int JobsAtOnce(const JobRequest& request, const Machine& machine) {
  const Claim claim = ClaimFor(request, machine);
  int64_t jobs = std::min(request.size(), request.most_at_once);
  if (claim.gpus > 0) jobs = std::min<int64_t>(jobs, std::ssize(machine.gpus) / claim.gpus);
  if (claim.memory > 0) jobs = std::min(jobs, machine.memory / claim.memory);
  if (claim.cores > 0) jobs = std::min<int64_t>(jobs, machine.own_cores / claim.cores);
  return static_cast<int>(std::max<int64_t>(jobs, 1));
}

int ThreadsFor(const JobRequest& request, const Machine& machine, int spare_cores) {
  if (request.threads > 0) return std::min(request.threads, machine.cores);
  return std::max(1, std::min(spare_cores, machine.own_cores) / JobsAtOnce(request, machine));
}

std::vector<std::string> JobEnvironment(const JobRequest& request, const Machine& machine,
                                        const Claim& granted, int threads) {
  std::vector<std::string> settings = {fmt::format("JEBENA_NUM_THREADS={}", threads),
                                       "JEBENA_LEASE=" + granted.ticket};
  if (granted.memory > 0) settings.push_back(fmt::format("JEBENA_MEMORY={}", granted.memory));
  if (request.gpus > 0) {
    std::vector<std::string> names;
    for (const std::string& gpu : granted.devices)
      names.push_back(machine.gpu_names.contains(gpu) ? machine.gpu_names.at(gpu) : gpu);
    const std::string devices = Join(names, ",");
    settings.insert(settings.end(), {"CUDA_VISIBLE_DEVICES=" + devices, "JEBENA_GPUS=" + devices,
                                     "JEBENA_GPU_LEASE=" + granted.ticket});
  }
  return settings;
}

}  // namespace jebena
