#include "wfst/growth.h"

#include <sys/resource.h>

#include "base/error.h"
#include "base/memory.h"

namespace jebena {
namespace {
int64_t memory_limit = 0;
}  // namespace

void LimitGraphMemory(int64_t bytes) { memory_limit = bytes; }

int64_t PeakMemory() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

void Growth::Look() {
  progress_.Advance(kStride);
  if (memory_limit > 0 && PeakMemory() > memory_limit) {
    Fail(
        "the graph needs more than {} of memory, after {} {}; allow more, or use a more heavily pruned "
        "language model and rescore the lattices",
        FormatBytes(memory_limit), steps_, unit_);
  }
}

}  // namespace jebena
