// The one file that nvcc compiles.
#include "cuda/kernels/dialect.h"

namespace jebena::gpu {

// Left to itself, ptxas spills registers so that two of the largest blocks fit a multiprocessor, and takes so
// many that only two of the smallest do. 0 is no wish.
template <class Kernel>
constexpr int kLeastBlocks = kMostThreads<Kernel> > kBlockThreads   ? 1
                             : kMostThreads<Kernel> < kBlockThreads ? 3
                                                                    : 0;

// Without __grid_constant__, a kernel that indexes an array among its arguments would first copy them all.
// Pascal lacks it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define JEBENA_IN_PLACE
#else
#define JEBENA_IN_PLACE __grid_constant__
#endif
template <class Kernel>
__global__ void __launch_bounds__(kMostThreads<Kernel>, kLeastBlocks<Kernel>)
    Run(const JEBENA_IN_PLACE Kernel kernel) {
  kernel();
}

template <class Kernel>
const void* EntryOf() {
  return reinterpret_cast<const void*>(&Run<Kernel>);
}

}  // namespace jebena::gpu

#include "cuda/kernels/list.inc"
