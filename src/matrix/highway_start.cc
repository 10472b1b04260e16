// Highway 1.0.3 measures its timer whenever it is loaded, for benchmarks that we never run. That is a quarter
// of a small program's start, and a recipe starts thousands. The loader finds this definition before its own.
#include <cstdint>

namespace hwy::platform {

uint64_t TimerResolution();
uint64_t TimerResolution() { return 1; }

}  // namespace hwy::platform
