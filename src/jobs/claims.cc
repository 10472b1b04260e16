#include "jobs/claims.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/memory.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr std::string_view kClaimVersion = "claim-1";

bool Holds(const Claim& claim) { return claim.awaits == Awaits::kNothing; }

// Whether `other` comes before `claim` for that resource.
bool Precedes(const Claim& other, const Claim& claim, Awaits resource) {
  if (resource == Awaits::kGpus && Holds(other)) return other.gpu_parent == claim.gpu_parent;
  return other.parent == claim.parent &&
         (Holds(other) || (other.ticket < claim.ticket && other.awaits >= resource));
}

// Each of these returns a claim that stands in the way, or null.

const Claim* TakeGpus(Claim& claim, const std::vector<Claim>& others) {
  const Claim* rival = nullptr;
  for (const bool holders : {true, false}) {
    for (const Claim& other : others) {
      if (Holds(other) != holders || !Precedes(other, claim, Awaits::kGpus)) continue;
      int taken = 0;
      for (const std::string& device : other.devices) {
        if (taken < other.gpus) taken += static_cast<int>(std::erase(claim.devices, device));
      }
      if (taken > 0 && rival == nullptr) rival = &other;
    }
  }
  if (std::ssize(claim.devices) < claim.gpus) return rival;
  claim.devices.resize(claim.gpus);
  return nullptr;
}

// A job that needs more than there is runs when it has no rival.
const Claim* TakeMemory(Claim& claim, const std::vector<Claim>& others) {
  const Claim* rival = nullptr;
  double wanted = static_cast<double>(claim.memory);  // Absurd claims could overflow an integer.
  for (const Claim& other : others) {
    if (other.memory == 0 || !Precedes(other, claim, Awaits::kMemory)) continue;
    // What is free now lacks what the holders have used so far. They know what was free before them.
    if (Holds(other)) claim.memory_capacity = std::max(claim.memory_capacity, other.memory_capacity);
    wanted += static_cast<double>(other.memory);
    if (rival == nullptr) rival = &other;
  }
  return claim.memory > 0 && wanted > static_cast<double>(claim.memory_capacity) ? rival : nullptr;
}

const Claim* TakeCores(const Claim& claim, const std::vector<Claim>& others, int& spare) {
  const Claim* rival = nullptr;
  int wanted = claim.cores;
  spare = claim.core_capacity;
  for (const Claim& other : others) {
    if (other.cores == 0 || other.first_core != claim.first_core || !Precedes(other, claim, Awaits::kCores))
      continue;
    wanted += other.cores;
    if (Holds(other) && other.runner != claim.runner) spare -= other.cores;
    if (rival == nullptr) rival = &other;
  }
  return claim.cores > 0 && wanted > claim.core_capacity ? rival : nullptr;
}

}  // namespace

std::string Claim::Format() const {
  std::ostringstream out;
  out << kClaimVersion;
  for (const std::string& text : {ticket, parent, gpu_parent, log, Join(devices, ",")})
    out << ' ' << std::quoted(text);
  out << fmt::format(" {} {} {} {} {} {} {} {}\n", runner, static_cast<int>(awaits), gpus, memory,
                     memory_capacity, cores, core_capacity, first_core);
  return out.str();
}

std::optional<Claim> Claim::Parse(const std::string& text) {
  std::istringstream in(text);
  Claim claim;
  std::string version, devices;
  int awaits = 0;
  in >> version;
  for (std::string* field : {&claim.ticket, &claim.parent, &claim.gpu_parent, &claim.log, &devices}) {
    in >> std::quoted(*field);
  }
  in >> claim.runner >> awaits >> claim.gpus >> claim.memory >> claim.memory_capacity >> claim.cores >>
      claim.core_capacity >> claim.first_core;
  if (!in || version != kClaimVersion) return std::nullopt;
  claim.awaits = static_cast<Awaits>(awaits);
  claim.devices = Split(devices, ",");
  return claim;
}

Verdict Judge(Claim claim, const std::vector<Claim>& others) {
  Verdict verdict{claim, "", 0};
  const auto wait = [&](Awaits resource, const std::string& what, const Claim& rival) {
    verdict.claim.awaits = resource;
    verdict.obstacle = fmt::format("{}, behind {} (process {})", what, rival.log, rival.runner);
    return verdict;
  };
  if (const Claim* rival = TakeGpus(claim, others)) {
    return wait(Awaits::kGpus, claim.gpus == 1 ? "a GPU" : fmt::format("{} GPUs", claim.gpus), *rival);
  }
  if (const Claim* rival = TakeMemory(claim, others)) {
    return wait(Awaits::kMemory, FormatBytes(claim.memory) + " of memory", *rival);
  }
  if (const Claim* rival = TakeCores(claim, others, verdict.spare_cores)) {
    return wait(Awaits::kCores, claim.cores == 1 ? "a core" : fmt::format("{} cores", claim.cores), *rival);
  }
  claim.awaits = Awaits::kNothing;
  verdict.claim = std::move(claim);
  return verdict;
}

}  // namespace jebena
