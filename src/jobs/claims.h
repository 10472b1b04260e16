// Who gets a machine's GPUs, memory and cores next. These are the rules; lease.h keeps the records.
//
// A job gets all that it needs at once or nothing, in the order of asking. A job that waits keeps its place
// for the resource that it lacks and those listed before it, so that a long wait for a GPU idles no core.
//
// The jobs of a nested runner compete only with each other, for what their parent holds. If no ancestor holds
// a GPU they wait for one of the machine's, but behind no other waiter, which might be waiting for their
// parent. Since a holder of GPUs waits for nothing outside its own descendants, no cycle can form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jebena {

enum class Awaits { kGpus, kMemory, kCores, kNothing };

struct Claim {
  std::string Format() const;
  // Nothing for a record of another version.
  static std::optional<Claim> Parse(const std::string& text);

  std::string ticket;              // Unique, and sorts in the order of asking.
  std::string parent, gpu_parent;  // Tickets of the enclosing job, and of the nearest that holds GPUs.
  std::string log;
  int runner = 0;  // A process id.
  Awaits awaits = Awaits::kGpus;

  int gpus = 0;
  std::vector<std::string> devices;  // Those that would do; once granted, those that are held.
  int64_t memory = 0, memory_capacity = 0;
  int cores = 0, core_capacity = 1, first_core = 0;
};

struct Verdict {
  Claim claim;
  std::string obstacle;  // "a GPU, behind exp/log/x.log (process 123)"; empty if granted.
  int spare_cores = 0;   // Those that no other runner holds.
};

Verdict Judge(Claim claim, const std::vector<Claim>& others);

}  // namespace jebena
